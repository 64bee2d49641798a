"""Recognises the words that Zoom writes around names and quotes by their shape, in any language."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_COLON = "[:\uff1a]"
#: The names end at the line's last colon, at a spaced colon, or at the first colon outside
#: brackets.
_ENDINGS = (
    re.compile(rf"(.{{1,300}}?)\s*{_COLON}()$"),
    re.compile(r"(.{1,300}?)\s:(\s.*|$)"),
    re.compile(rf"((?:\([^()]{{0,60}}\)|[^:\uff1a]){{1,300}}+){_COLON}(.*)"),
)
#: These settle which word stands before the addressee, where names have words in common too.
_USUAL_TO = ("to", "To", "an", "à", "a", "para", "aan")


@dataclass(frozen=True)
class Wording:
    """How the client that saved a file writes "From Ana to Everyone:"."""

    from_word: str
    to_word: str
    ending: re.Pattern[str]

    def split(self, rest: str) -> tuple[str, str, str]:
        """Split what follows the word for "From" into speaker, addressee and text."""
        people, text = _people_and_text(rest, self.ending)
        both = re.fullmatch(rf"(.*\S)\s+{re.escape(self.to_word)}\s+(.+)", people)
        return (both[1], both[2], text) if both and self.to_word else (people, "", text)


def find_wording(lines: Sequence[str]) -> Wording | None:
    """Infer the wording from what follows the time on a file's first lines.

    The result is None if the lines only name speakers.
    """
    if not (lines := [line for line in lines if line.strip()]):
        return None
    [(first, count)] = Counter(line.split()[0] for line in lines).most_common(1)
    matching = [line for line in lines if line.split()[0] == first]
    if 5 * count >= 4 * len(lines):
        rests = [line.lstrip().removeprefix(first).lstrip() for line in matching]
        wording = _wording(first, rests)
        # Unlike "De Vries: hello", the older chats pad the word with spaces.
        is_padded = all(re.match(rf"\t\s+\S|\s+{re.escape(first)}\s\s", line) for line in matching)
        if wording.to_word or is_padded or first == "From":
            return wording
    wording = _wording("", [line.strip() for line in lines])
    is_heading = wording.ending is _ENDINGS[0] and not lines[0].startswith("\t")
    return wording if wording.to_word and is_heading else None


def _wording(from_word: str, rests: list[str]) -> Wording:
    ending = next((pattern for pattern in _ENDINGS if all(map(pattern.match, rests))), _ENDINGS[-1])
    headings = {tuple(_people_and_text(rest, ending)[0].split()) for rest in rests}
    return Wording(from_word, _to_word(sorted(headings)), ending)


def _people_and_text(rest: str, ending: re.Pattern[str]) -> tuple[str, str]:
    match = ending.match(rest) or _ENDINGS[-1].match(rest)
    return (match[1].strip(), match[2]) if match else (rest.rstrip(":\uff1a"), "")


def _to_word(headings: list[tuple[str, ...]]) -> str:
    """The word for "to", which is inside every heading or inside those of direct messages."""
    inner = list(dict.fromkeys(word for heading in headings for word in heading[1:-1]))
    direct = [
        heading
        for heading in headings
        if heading and heading[-1].endswith(")") and len(heading) > 2
    ]
    for group in (headings, direct):
        common = [
            word for word in inner if group and all(word in heading[1:-1] for heading in group)
        ]
        if usual := [word for word in _USUAL_TO if word in (common or inner)]:
            return usual[0]
        speakers = {word: {heading[: heading.index(word)] for heading in group} for word in common}
        if group is direct:  # a name may end in brackets too, but is no other heading's start
            common = [word for word in common if not speakers[word].isdisjoint(headings)]
        if found := [word for word in common if len(speakers[word]) > 1 or word.islower()]:
            return found[0]
        if found := [word for word in common if not word.istitle() or group is direct]:
            return found[-1]
    return ""


_PICTURE = "\u00a9\u00ae\u203c\u2049\u2190-\u2bff\U0001f000-\U0001faff"
_EMOJI = rf"(?:[{_PICTURE}]|[\d#*]\ufe0f?\u20e3)[{_PICTURE}\ufe0f\u200d\U000e0020-\U000e007f]*+"
_MARKS = '"\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d'
_FRAME = rf"[^{_MARKS}\n]{{0,40}}"
_QUOTING = re.compile(
    rf"(?P<before>{_FRAME})[{_MARKS}](?P<quote>.{{1,500}}?)[{_MARKS}](?P<after>{_FRAME})"
    r"(?:\n(?P<below>.*)|$)",
    re.DOTALL,
)
_QUOTED_EMOJI = re.compile(rf"[{_MARKS}]\s?({_EMOJI})\s?[{_MARKS}](?=[^{_MARKS}]{{0,20}}$)")
#: In English, the quoted message need not be in the file.
_ENGLISH_REACTION = re.compile(
    rf"Reacted to (?:[{_MARKS}].+[{_MARKS}] with \S+|.+ with [{_MARKS}]\W+)"
    r"|Removed an? \S+ reaction from .+",
    re.DOTALL,
)
_REACTIONS_BELOW = re.compile(rf"[^\n]{{1,500}}\S:(?:{_EMOJI})+")
#: Zoom cuts a quote at 20 characters.
_CUT_AT = 20


def without_reactions(lines: list[str]) -> list[str]:
    """Remove the reactions that newer chats list below a message, as in Ana:👍."""
    while len(lines) > 1 and (not lines[-1] or _REACTIONS_BELOW.fullmatch(lines[-1])):
        lines = lines[:-1]
    return lines


def is_reaction(text: str, said: Sequence[str]) -> bool:
    """Whether the text is a reaction: a few words, an emoji and an earlier message's start."""
    if _ENGLISH_REACTION.fullmatch(text):
        return True
    plain, quoted_emojis = _QUOTED_EMOJI.subn(r"\1", text)
    if (found := _QUOTING.fullmatch(plain)) and not found["below"]:
        has_words = re.search(rf"{_EMOJI}\W*\w|\w\W*{_EMOJI}", found["after"]) or re.search(
            rf"{_EMOJI}\W*\w", found["before"]
        )
        return bool(has_words) and _is_quote(found["quote"], said)
    is_line = quoted_emojis and "\n" not in text
    return bool(is_line) and any(
        earlier and f" {earlier[:_CUT_AT].rstrip()}" in plain for earlier in said
    )


def as_reply(text: str, said: Sequence[str]) -> tuple[str, str] | None:
    """Split a reply into its quote and the speaker's own words, or return None.

    A colon or an empty line sets the speaker's words off.
    """
    if not (found := _QUOTING.fullmatch(text)):
        return None
    below = found["below"] or ""
    is_set_off = below.startswith("\n") or (below and found["after"].endswith((":", "\uff1a")))
    has_words = re.search(r"\w", found["before"] + found["after"])
    is_english = found["before"] == "Replying to " and found["after"] in ("", ":")
    if is_english or (is_set_off and has_words and _is_quote(found["quote"], said)):
        return found["quote"], below
    return None


def quoted_place(quote: str, said: Sequence[str]) -> int | None:
    """The position of the latest message that the quote repeats or shortens, or None."""
    whole = " ".join(quote.split())
    start = whole.removesuffix("...").removesuffix("\u2026").rstrip()
    for place in reversed(range(len(said))):
        if said[place] == whole or (start != whole and said[place].startswith(start)):
            return place
    return None


def _is_quote(quote: str, said: Sequence[str]) -> bool:
    """Whether the text quotes an earlier message, or is cut short as Zoom cuts quotes.

    The file of somebody who joined late has quotes of messages that it lacks.
    """
    is_cut = quote.endswith("...") and _CUT_AT - 1 <= len(quote) - 3 <= _CUT_AT
    return is_cut or quoted_place(quote, said) is not None
