"""Text and drawings, for people and for other programs."""
