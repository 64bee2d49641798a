"""Metrics: functions of gold data and predictions alone."""
