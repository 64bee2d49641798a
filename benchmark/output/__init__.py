"""Parsed dialogues as text and drawings, for people and for other programs."""
