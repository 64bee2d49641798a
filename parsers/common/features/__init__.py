"""The feature-based local models that `maxent-mst` and `ilp` share."""
