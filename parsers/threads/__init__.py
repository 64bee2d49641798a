"""The systems of the task `threads`. They train with torch, and predict with NumPy alone."""
