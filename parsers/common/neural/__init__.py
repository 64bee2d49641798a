"""Encoders, batching and the one training loop that all neural systems share."""
