"""Exports that lose who said what, and are refused with the name of a better one."""

import re

from benchmark.data.readers.file import NoChatError
from benchmark.data.reading import Source

_PAGE = r"(?is:\s*<!doctype html)"
#: How the file begins, what it is, and what to do.
_EXPORTS = (
    (
        r"\s*={20,}\s+Guild: .*\s+Channel: ",
        "DiscordChatExporter's text export. Export the channel as JSON",
    ),
    (
        rf'{_PAGE}(?s:.*)class="page_wrap"',
        'Telegram\'s HTML export. Export the chat as "Machine-readable JSON", and name result.json',
    ),
    (_PAGE, "a web page. Export the chat as JSON, or else as text"),
)


def refuse_unreadable(source: Source) -> None:
    """Unless it is none of these."""
    for start, advice in _EXPORTS:
        if re.match(start, source.text[:5000]):
            raise NoChatError(f"{source.name} is {advice}.")
