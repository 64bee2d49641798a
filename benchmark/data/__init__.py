"""Data types, file formats, the corpus manifest, downloads and the bundled sample."""
