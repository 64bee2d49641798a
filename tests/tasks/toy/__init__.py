"""A whole task family, as a plugin would have it. docs/tasks.md shows this file."""

import csv
from dataclasses import dataclass, replace

import numpy as np

from benchmark import BenchmarkError
from benchmark.tasks import Task, read_text


@dataclass(frozen=True)
class Message:
    text: str
    replies: int | None = None


class ReplyCount(Task):
    """How many replies will a message get?"""

    name, title = "reply-count", "Counting replies"
    example_type, examples = Message, "messages"
    metrics = {"close": "Close", "rmse": "Negated RMSE"}  # noqa: RUF012
    main_metric = "rmse"

    def read_gold(self, path):
        rows = list(csv.DictReader(read_text(path).splitlines(keepends=True)))
        if not all(row.get("text") and row.get("replies", "").isdigit() for row in rows):
            raise BenchmarkError(f"{path} needs the columns text and replies, a whole number.")
        return [Message(row["text"], int(row["replies"])) for row in rows]

    def hide_gold(self, example):
        return replace(example, replies=None)

    def check_answer(self, example, answer):
        if not 0 <= float(answer) < 1000:
            raise ValueError(f"{answer} is no number of replies")
        return float(answer)

    def count(self, example, answer):
        error = answer - example.replies
        return {
            "close": {"close": abs(error) < 1, "messages": 1},
            "rmse": {"squares": error**2, "messages": 1},
        }

    def compute(self, metric, totals):
        if metric == "close":
            return 100 * totals["close"] / totals["messages"]
        return -np.sqrt(totals["squares"] / totals["messages"])


TASKS = [ReplyCount()]
