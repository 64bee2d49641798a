"""Tables and pages: functions of result records alone."""
