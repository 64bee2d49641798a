"""Data types, the readers of chat files, and the files of corpora."""
