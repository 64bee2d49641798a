"""Spanning trees over scored arcs: targets, partition function, marginals and decoding.

Scores are indexed [head, dependent], in log space, with minus infinity for a forbidden arc.
Node 0 is the root, and it may have several children.
"""
