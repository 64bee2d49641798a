"""Dialogues with their links, for people and for other programs."""
