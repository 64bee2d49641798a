"""Runs jobs on a Dask cluster that shares no disk with this machine."""

from benchmark.released import forwarding

__getattr__ = forwarding(__name__)
