"""What Zoom writes around names and quotes. Any language may word it, so its shape counts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_COLON = "[:\uff1a]"
#: The people end at the line's last colon, at a spaced one, or at the first outside brackets.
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
        """The speaker, the addressee and the text, of what follows the word for From."""
        people, text = _people_and_text(rest, self.ending)
        both = re.fullmatch(rf"(.*\S)\s+{re.escape(self.to_word)}\s+(.+)", people)
        return (both[1], both[2], text) if both and self.to_word else (people, "", text)


def find_wording(lines: Sequence[str]) -> Wording | None:
    """From what follows the time on a file's first lines. None if they only name speakers."""
    if not (lines := [line for line in lines if line.strip()]):
        return None
    [(first, count)] = Counter(line.split()[0] for line in lines).most_common(1)
    own = [line for line in lines if line.split()[0] == first]
    if 5 * count >= 4 * len(lines):
        rests = [line.lstrip().removeprefix(first).lstrip() for line in own]
        wording = _wording(first, rests)
        # Unlike "De Vries: hello", the older chats pad the word with spaces.
        is_padded = all(re.match(rf"\t\s+\S|\s+{re.escape(first)}\s\s", line) for line in own)
        if wording.to_word or is_padded or first == "From":
            return wording
    wording = _wording("", [line.strip() for line in lines])
    is_heading = wording.ending is _ENDINGS[0] and not lines[0].startswith("\t")
    return wording if wording.to_word and is_heading else None


def _wording(from_word: str, rests: list[str]) -> Wording:
    ending = next((one for one in _ENDINGS if all(map(one.match, rests))), _ENDINGS[-1])
    headings = {tuple(_people_and_text(rest, ending)[0].split()) for rest in rests}
    return Wording(from_word, _to_word(sorted(headings)), ending)


def _people_and_text(rest: str, ending: re.Pattern[str]) -> tuple[str, str]:
    match = ending.match(rest) or _ENDINGS[-1].match(rest)
    return (match[1].strip(), match[2]) if match else (rest.rstrip(":\uff1a"), "")


def _to_word(headings: list[tuple[str, ...]]) -> str:
    """A word inside every heading; or, where only direct messages have one, inside theirs."""
    inner = list(dict.fromkeys(word for heading in headings for word in heading[1:-1]))
    direct = [one for one in headings if one and one[-1].endswith(")") and len(one) > 2]
    for group in (headings, direct):
        common = [word for word in inner if group and all(word in one[1:-1] for one in group)]
        if usual := [word for word in _USUAL_TO if word in (common or inner)]:
            return usual[0]
        speakers = {word: {one[: one.index(word)] for one in group} for word in common}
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
    """Newer chats list them below a message, as Ana:👍."""
    while len(lines) > 1 and (not lines[-1] or _REACTIONS_BELOW.fullmatch(lines[-1])):
        lines = lines[:-1]
    return lines


def is_reaction(text: str, said: Sequence[str]) -> bool:
    """A few words, an emoji, and the start of an earlier message."""
    if _ENGLISH_REACTION.fullmatch(text):
        return True
    plain, quoted_emojis = _QUOTED_EMOJI.subn(r"\1", text)
    if (found := _QUOTING.fullmatch(plain)) and not found["below"]:
        has_words = re.search(rf"{_EMOJI}\W*\w|\w\W*{_EMOJI}", found["after"]) or re.search(
            rf"{_EMOJI}\W*\w", found["before"]
        )
        return bool(has_words) and _is_quote(found["quote"], said)
    is_line = quoted_emojis and "\n" not in text
    return bool(is_line) and any(one and f" {one[:_CUT_AT].rstrip()}" in plain for one in said)


def as_reply(text: str, said: Sequence[str]) -> tuple[str, str] | None:
    """The quote and the speaker's own words, which a colon or an empty line sets off."""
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
    """That of the latest message that is the quote, or that it shortens."""
    whole = " ".join(quote.split())
    start = whole.removesuffix("...").removesuffix("\u2026").rstrip()
    for place in reversed(range(len(said))):
        if said[place] == whole or (start != whole and said[place].startswith(start)):
            return place
    return None


def _is_quote(quote: str, said: Sequence[str]) -> bool:
    """Somebody who joined late has quotes of messages that the file lacks."""
    is_cut = quote.endswith("...") and _CUT_AT - 1 <= len(quote) - 3 <= _CUT_AT
    return is_cut or quoted_place(quote, said) is not None
