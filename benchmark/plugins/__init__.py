"""Help for those who write a parser: a first file, and a check of the contract."""
