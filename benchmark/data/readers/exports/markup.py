"""Chat markup as the plain text that a reader sees."""

import re
from collections.abc import Callable
from html.parser import HTMLParser

# Spans are bounded, so that a message full of opening marks takes linear time.
_CODE = re.compile(r"```(?:\w{1,20}\n)?(.{1,20000}?)```|`([^`\n]{1,1000})`", re.DOTALL)
_LINK = re.compile(r"\[([^\[\]\n]{1,500})\]\(<?(?:https?:|#)[^\s()]{1,2000}\)")
_BLOCKS = frozenset(("p", "div", "br", "li", "blockquote", "pre", "tr", "h1", "h2", "h3", "h4"))


def _emphasis(marks: str) -> re.Pattern[str]:
    """A pattern for text between marks of emphasis.

    Marks that touch code, as in __init__.py, x.__len__ or (a+b)*c*(d+e), are part of the code.
    """
    return re.compile(
        rf"(?<![\w*~|/\\])(?!(?<=\w\.)_|(?<=[)\]])\*(?!\*))({marks})(?![\s*_~|]{{2}}|\s)"
        r"([^\n]{1,500}?)(?<![\s\\*])(?!(?<=\w_)_(?!_))\1(?![\w*]|\.[a-z_]|(?<=_)\()"
    )


#: Each program has its own marks. Slack's are also WhatsApp's.
SLACK = _emphasis(r"\*{1,3}|_(?!_)|~{1,2}")
DISCORD = _emphasis(r"\*{1,3}|__|_(?!_)|~{1,2}|\|\|")
ZULIP = _emphasis(r"\*{1,3}|~~")


def plain_text(
    text: str, in_prose: Callable[[str], str] = str, marks: re.Pattern[str] = SLACK
) -> str:
    """Remove the marks of emphasis, links and code. `in_prose` changes the text outside code."""

    def plain(prose: str) -> str:
        prose = _LINK.sub(r"\1", in_prose(prose))
        return marks.sub(lambda span: marks.sub(r"\2", span[2]), prose)

    parts, position = [], 0
    for code in _CODE.finditer(text):
        parts += [plain(text[position : code.start()]), code[1] or code[2]]
        position = code.end()
    return "".join([*parts, plain(text[position:])]).strip()


def plain_html(html: str) -> str:
    """The text of HTML, with a line for each block element."""
    collector = _TextCollector()
    collector.feed(html)
    collector.close()
    lines = "".join(collector.parts).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "emoji":  # as Teams writes one
            self.parts.append(dict(attrs).get("alt") or "")
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.parts.append("\n")
