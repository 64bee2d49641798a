"""Conversation disentanglement: which message each one responds to, if any."""

from benchmark.tasks.threads.task import ThreadsTask

TASKS = [ThreadsTask()]
