"""Runs jobs on this machine."""

from benchmark.released import forwarding

__getattr__ = forwarding(__name__)
