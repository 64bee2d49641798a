"""The systems of the DISRPT 2021 shared task, and trivial baselines."""
