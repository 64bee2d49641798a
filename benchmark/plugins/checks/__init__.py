"""`parsers check`: whether a parser keeps the contract of its task."""
