"""Which files of a folder or a zip are chats, and which only came with them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePath

from benchmark.data.readers.exports import READERS, messenger, slack
from benchmark.data.readers.file import File, NoChatError
from benchmark.data.readers.formats import recognise
from benchmark.data.readers.options import Form, ReadOptions
from benchmark.data.reading import decoded
from benchmark.errors import BenchmarkError

_Chats = list[tuple[File, Form]]
#: For each file's name, why it is not read.
_Others = dict[str, BenchmarkError]


def sort_out(files: Iterable[tuple[str, bytes]], options: ReadOptions) -> tuple[_Chats, _Others]:
    """Separate the chats from the other files.

    A file that cannot be read is an error, unless it is no chat or is an export's attachment.
    Slack's day files and Messenger's numbered files must always be readable.
    """
    if options.format in READERS:
        files = list(files)
        chats, others = _recognised(files, replace(options, format=None))
        if any(form == options.format for _, form in chats):
            others |= {
                file.name: NoChatError(file.name) for file, form in chats if form != options.format
            }
            chats = [(file, form) for file, form in chats if form == options.format]
        else:
            chats, others = _recognised(files, options)
    else:
        chats, others = _recognised(files, options)
    is_attachment = _attachments(chats)
    for name, error in others.items():
        is_part = any(
            pattern.fullmatch(PurePath(name).name)
            for pattern in (slack.DAY_FILE, messenger.PART_FILE)
        )
        if is_part or not (isinstance(error, NoChatError) or is_attachment(name)):
            raise error
    for file, form in chats:
        if form not in READERS and is_attachment(file.name):
            others[file.name] = NoChatError(file.name)
    return [(file, form) for file, form in chats if file.name not in others], others


def _recognised(files: Iterable[tuple[str, bytes]], options: ReadOptions) -> tuple[_Chats, _Others]:
    chats: _Chats = []
    others: _Others = {}
    for name, content in files:
        try:
            chats.append(recognise(decoded(name, content, options.encoding), options))
        except BenchmarkError as error:
            others[name] = error
    return chats, others


def _attachments(chats: _Chats) -> Callable[[str], bool]:
    """A function that tells whether a file lies where an export keeps its attachments."""
    trees, beside_channels = set(), set()
    for file, form in chats:
        path = PurePath(file.name)
        is_zipped = path.parent.suffix.lower() == ".zip"
        if form in READERS:
            names = [f"{path.name}_Files", "attachments", "files"]
            if form is Form.SLACK:  # slackdump names the folder after the channel
                names.append(path.stem)
            trees |= {path.parent / name for name in names}
        if form is Form.SLACK and slack.DAY_FILE.fullmatch(path.name):
            beside_channels.add(path.parent.parent)
            trees.add(path.parent.parent / "__uploads")
        elif form is Form.GOOGLE_CHAT and path.name == "messages.json":
            trees.add(path.parents[2] if path.parts[-3:-2] == ("Groups",) else path.parent)
        elif form is Form.MESSENGER and messenger.PART_FILE.fullmatch(path.name):
            # A download has the chats in ACTIVITY/messages/inbox/CHAT, and much else around them.
            trees.add(path.parents[:5][-1] if "messages" in path.parts[-4:-3] else path.parent)
        elif path.name in ("result.json", "_chat.txt") or (form is Form.WHATSAPP and is_zipped):
            trees |= {path.parent} if form in READERS else set()

    def is_attachment(name: str) -> bool:
        path = PurePath(name)
        is_listing = path.suffix == ".json" and path.parent in beside_channels
        return is_listing or not trees.isdisjoint(path.parents)

    return is_attachment
