"""Trained models as folders that stand alone."""
