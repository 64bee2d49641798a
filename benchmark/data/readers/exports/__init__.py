"""The exports of chat programs. Each has a reader with `fits` and `read`."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from benchmark.data.readers.exports import (
    discord,
    google_chat,
    imessage,
    irc,
    line,
    matrix,
    messenger,
    slack,
    subtitles,
    teams,
    telegram,
    twitch,
    whatsapp,
    zoom,
    zulip,
)
from benchmark.data.readers.exports.chat import Chat
from benchmark.data.readers.file import File
from benchmark.data.readers.options import Form
from benchmark.data.readers.tally import Tally


class Reader(Protocol):
    """A module of this package, or a `Layout`."""

    def fits(self, file: File) -> bool:
        """Whether the file is clearly in this format."""

    def read(self, files: Sequence[File], tally: Tally) -> Iterable[Chat]:
        """The chats of all the input's files in this format."""


JSON_READERS: dict[Form, Reader] = {
    Form.SLACK: slack,
    Form.DISCORD: discord,
    Form.TELEGRAM: telegram,
    Form.MESSENGER: messenger,
    Form.MATRIX: matrix,
    Form.ZULIP: zulip.ZULIP,
    Form.TEAMS: teams.TEAMS,
    Form.GOOGLE_CHAT: google_chat.GOOGLE_CHAT,
    Form.TWITCH: twitch.TWITCH,
}
TEXT_READERS: dict[Form, Reader] = {
    Form.VTT: subtitles.VTT,
    Form.SRT: subtitles.SRT,
    Form.LINE: line,
    Form.IMESSAGE: imessage,
    Form.ZOOM: zoom,
    Form.IRC: irc,
    Form.WHATSAPP: whatsapp,
}
READERS = JSON_READERS | TEXT_READERS
