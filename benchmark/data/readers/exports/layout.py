"""One reader for the JSON exports that differ only in where a message's fields lie."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, entries, records
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

#: A field is a function, or paths such as "from.user.name bot.name", of which the first with a
#: value counts.
Field = str | Callable[[Record], Any]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Says where one program's export keeps each field of `Message`."""

    program: str
    #: The keys under which a file may have its list of messages.
    lists: tuple[str, ...] = ("messages",)
    #: The keys by which a message of this program is known.
    signs: tuple[str, ...]
    speaker: Field
    text: Field
    stamp: Field
    id: Field = "id"
    account: Field = ""
    reply_to: Field = ""
    thread: Field = ""
    #: The messages of one channel are a chat, in whichever files they are.
    channel: Field = ""
    #: The key under which a message holds its replies.
    nested: str = ""
    #: A function that names the kind of an entry to leave out, and gives None for a message.
    left_out: Callable[[Record], str | None] = lambda record: None
    #: The keys that do not stay as extra fields.
    used: tuple[str, ...] = ()

    def fits(self, file: File) -> bool:
        """Whether one of the file's first messages has all the keys in `signs`."""
        return any_has(entries(file.content, *self.lists), *self.signs)

    def read(self, files: Sequence[File], tally: Tally) -> Iterator[Chat]:
        """Yield a chat for each channel."""
        for file in files:
            chats: dict[Any, Chat] = {}
            found = entries(file.content, *self.lists)
            for record in records(found, file.name, self.program, self.nested):
                if kind := self.left_out(record):
                    tally.left_out[kind] += 1
                    continue
                name = _value(self.channel, record)
                chat = chats.setdefault(name, Chat(file.name, name, name))
                chat.messages.append(self._message(record, file))
            yield from chats.values()

    def _message(self, record: Record, file: File) -> Message:
        own_id, stamp = _value(self.id, record), _value(self.stamp, record)
        return Message(
            record.where,
            str(_value(self.speaker, record) or ""),
            str(_value(self.text, record) or ""),
            stamp,
            own_id,
            line=file.line_of(record.fields) if own_id is None else None,
            reply_to=_value(self.reply_to, record),
            thread=_value(self.thread, record),
            account=_value(self.account, record),
            # Under this name, the time can be read back from the output.
            extra=record.without(*self.used, self.nested) | {"timestamp": stamp},
        )


def _value(field: Field, record: Record) -> Any:
    paths = () if callable(field) else (path.split(".") for path in field.split())
    found = [field(record)] if callable(field) else (record.scalar(*path) for path in paths)
    return next((value for value in found if value not in (None, "")), None)
