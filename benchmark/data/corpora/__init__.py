"""Corpora as files: how a manifest describes them, downloads, and users' own folders."""
