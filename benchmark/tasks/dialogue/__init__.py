"""Dialogue parsing: which earlier unit each unit responds to, and how."""

from benchmark.tasks.dialogue.task import DialogueTask

__all__ = ["TASKS", "DialogueTask"]
TASKS = [DialogueTask()]
