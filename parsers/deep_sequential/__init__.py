"""Shi and Huang (2019): link units one by one, and encode the tree that has grown so far."""
