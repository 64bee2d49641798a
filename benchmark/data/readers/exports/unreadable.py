"""Formats that would be misread as chat, and are refused by name."""

import re

from benchmark.data.readers.file import NoChatError
from benchmark.data.reading import Source

_PAGE = r"(?is:\s*<!doctype html)"
_XML = "XML, which is not read. Convert it to JSON, or to a table with the columns speaker and text"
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
    (r"\s*<\?xml", _XML),
    (
        r"\s*(#.*\s+)*(# *(sent_id|newdoc)|1\t[^\t]+\t[^\t]+\t[A-Z]{1,5}(\t[^\t\n]+){6}\r?\n)",
        "CoNLL-U, which only the models of the DISRPT tasks read. For dialogues, give a table "
        "with the columns speaker and text",
    ),
)


def refuse_unreadable(source: Source) -> None:
    """Raise an error that names the format, if the text is in one that cannot be read."""
    for start, advice in _EXPORTS:
        if re.match(start, source.text[:5000]):
            raise NoChatError(f"{source.name} is {advice}.")
    # An IRC log also begins with a name in angle brackets, but does not close it.
    root = re.match(r"\s*<([\w:.-]+)[^<>]*>\s*<", source.text[:5000])
    if root and source.text[-200:].rstrip().endswith(f"</{root[1]}>"):
        raise NoChatError(f"{source.name} is {_XML}.")
