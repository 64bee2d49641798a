"""A published leaderboard: its pages, adding results to it, and verifying it."""

from benchmark.released import forwarding

__getattr__ = forwarding(__name__)
