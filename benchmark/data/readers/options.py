"""How to read an input, for what the file itself does not say."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from benchmark.data.readers.dates import DATE_ORDERS
from benchmark.data.readers.messages import find_fields
from benchmark.errors import BenchmarkError
from benchmark.suggestions import unknown_name

#: In `columns`, a column that is not read.
SKIP = "_"
FIELDS = ("speaker", "text", "id", "time", "dialogue", "reply_to", "thread")


class Form(StrEnum):
    """How a file is laid out."""

    JSON = "json"
    TABLE = "table"
    TRANSCRIPT = "transcript"
    #: This format has a message on each line, without speakers. It is never guessed, as any text
    #: would fit.
    LINES = "lines"
    RSD = "rsd"
    SLACK = "slack"
    DISCORD = "discord"
    TELEGRAM = "telegram"
    WHATSAPP = "whatsapp"
    MESSENGER = "messenger"
    ZOOM = "zoom"
    MATRIX = "matrix"
    ZULIP = "zulip"
    TEAMS = "teams"
    GOOGLE_CHAT = "google-chat"
    TWITCH = "twitch"
    LINE = "line"
    IMESSAGE = "imessage"
    IRC = "irc"
    VTT = "vtt"
    SRT = "srt"
    #: A dataset with each dialogue in one string.
    DIALOGUE_STRINGS = "dialogue-strings"


class Labels(StrEnum):
    """What a chat's labels say, for the task `threads`."""

    #: The labels give every link, so a message without one starts a thread.
    LINKS = "links"
    #: The labels say which thread each message is in.
    THREADS = "threads"
    #: The labels give the parents of some messages, and nothing about the others.
    REPLIES = "replies"


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of `parse`, `show`, `score` and a folder's `corpus.toml`.

    Attributes:
        format: As --input-format. By default, it is recognised.
        encoding: As "cp1251" or "gbk". By default, it is recognised.
        columns: For a table without a header, its columns' names, as a list or joined by commas.
            "_" skips a column.
        heads_from: 1 for a table whose heads count from 1, where 0 is the root.
        fields: The columns or JSON keys that hold the speaker, text, id, time, dialogue,
            reply_to and thread, as {"speaker": "author.name"}.
        ignore_replies: Leave out the replies that the input states.
        date_order: "day-first" or "month-first", for dates such as 03/04/26.
        labels: For gold data of threads: "links", "threads" or "replies". By default, it is
            recognised.

    Example:
        >>> ReadOptions(columns="dialogue,_,speaker,text,head,relation", heads_from=1)
    """

    format: Form | str | None = None
    encoding: str | None = None
    columns: Sequence[str] | None = None
    heads_from: int = 0
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    ignore_replies: bool = False
    date_order: str | None = None
    labels: str | None = None
    is_prediction: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in list(Form):
            raise unknown_name("input format", str(self.format), list(Form))
        if not isinstance(self.encoding, str | None):
            raise BenchmarkError(f"The encoding is {self.encoding!r}. Name one, as in cp1251.")
        if self.heads_from not in (0, 1):
            raise BenchmarkError(f"Heads cannot count from {self.heads_from!r}. Give 0 or 1.")
        if not isinstance(self.fields, Mapping):
            raise BenchmarkError(f"The fields are {self.fields!r}. Map speaker or text to a name.")
        for key, name in self.fields.items():
            if key not in FIELDS:
                raise unknown_name("field", str(key), FIELDS)
            if not (isinstance(name, str) and name):
                raise BenchmarkError(f"The field {key} is {name!r}. Name a column or a key.")
        if not isinstance(self.ignore_replies, bool):
            raise BenchmarkError(f"ignore_replies is {self.ignore_replies!r}. Give true or false.")
        if self.date_order is not None and str(self.date_order) not in DATE_ORDERS:
            raise unknown_name("date order", str(self.date_order), DATE_ORDERS)
        if self.labels is not None and self.labels not in list(Labels):
            raise unknown_name("kind of labels", str(self.labels), list(Labels))
        if self.columns is not None:
            object.__setattr__(self, "columns", _checked_columns(self.columns, self.fields))

    def __bool__(self) -> bool:
        """Whether any option is set."""
        return self != ReadOptions()


class PredictionOptions(ReadOptions):
    """The gold file's options, applied to a predictions file.

    That file may be laid out otherwise, so its own header, and fields that it has, come first.
    """

    is_prediction = True


def _checked_columns(given: object, fields: Mapping[str, str]) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else given
    names = names if isinstance(names, (list, tuple)) else ()
    columns = tuple(str(name).strip() or SKIP for name in names)
    if not (find_fields(columns).text or fields.get("text") in columns):
        raise BenchmarkError(f"The columns {given!r} lack text. Write them as id,speaker,text.")
    for name, count in Counter(columns).items():
        if count > 1 and name != SKIP:
            raise BenchmarkError(f"{count} columns are named {name!r}. Write {SKIP} to skip one.")
    return columns
