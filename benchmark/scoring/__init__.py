"""What all metrics share: counts, confidence intervals and significance tests."""
