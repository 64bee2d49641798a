"""Runs parsers: a RunConfig is planned into jobs, which execute here or on a cluster."""
