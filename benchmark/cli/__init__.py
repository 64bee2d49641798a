"""Thin commands over the library. Results go to standard output, all else to standard error."""
