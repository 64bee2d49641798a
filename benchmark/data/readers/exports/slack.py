"""Slack: a workspace's export, a day file, a dump of slackdump, or an answer of the API."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, around, dig, entries, records
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json(?:\.gz)?")
_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "dms.json", "mpims.json")
#: Every other subtype is a notice: a join, a new topic, a pin.
_SPOKEN = (
    *("", "botmessage", "memessage", "fileshare", "filecomment"),
    *("threadbroadcast", "replybroadcast", "slackbotresponse"),
)
_PARTS = ("pretext", "title", "text", "value", "fields", "elements", "blocks", "attachments")
_BRACKETS = re.compile(r"<((?:[@#!]|[a-z]{2,20}:)[^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
#: The key under which slackdump puts the messages of a thread.
_REPLIES = "slackdump_thread_replies"
_TS = re.compile(r"\d{9,10}\.\d{6}")


def fits(file: File) -> bool:
    """Whether the file holds Slack messages, or an export's list of users or channels."""
    found = entries(file.content, "messages")
    if _is_directory(file):
        is_listing = any_has(found, "id", "name") or any_has(found, "id", "members")
        is_chat = any(any_has(found, key) for key in ("text", "content", "edus", "messages"))
        return found == [] or (is_listing and not is_chat)
    if found == []:
        return bool(DAY_FILE.fullmatch(PurePath(file.name).name))
    sample = (found or [])[:20]
    return any(
        dig(entry, "type") == "message" and _TS.fullmatch(str(entry.get("ts"))) for entry in sample
    )


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield the chats. The day files of a channel are one chat, named after their folder."""
    names = _names(files)
    for file in (file for file in files if not _is_directory(file)):
        path = PurePath(file.name)
        is_day = DAY_FILE.fullmatch(path.name)
        chats: dict[str, Chat] = {}
        for record in _records(file):
            if record.kind("type") not in ("", "message") or record.kind("subtype") not in _SPOKEN:
                tally.left_out["notice"] += 1
                continue
            # Search results and event logs mix channels.
            stated = record.get("channel")
            code = str(dig(stated, "name") or dig(stated, "id") or stated or "")
            channel = (path.parent.name if is_day else names.get(code, code)) or None
            key = path.parent if is_day else channel
            if str(key) not in chats:
                chats[str(key)] = Chat(file.name, channel, key, around(file, "messages"))
            chats[str(key)].messages.append(_message(record, names))
        yield from chats.values()


def _is_directory(file: File) -> bool:
    return PurePath(file.name).name in _USERS + _CHANNELS


def _records(file: File) -> Iterator[Record]:
    return records(entries(file.content, "messages"), file.name, "Slack", _REPLIES)


def _names(files: Sequence[File]) -> dict[str, str]:
    """The names of users and channels by code. The list of users outranks a message's profile."""
    names: dict[str, str] = {}
    for file in sorted(files, key=_is_directory):
        for record in _records(file):
            if _is_directory(file):
                code, name = record.text("id"), _name(record.get("profile"), record.fields)
            else:
                code, name = record.text("user"), _name(record.get("user_profile"))
            if code and name:
                names[code] = name
    return names


def _name(*profiles: Any) -> str:
    found = (
        dig(profile, key) for key in ("display_name", "real_name", "name") for profile in profiles
    )
    return next((name for name in found if name and isinstance(name, str)), "")


def _message(record: Record, names: dict[str, str]) -> Message:
    user = record.text("user")
    # One bot may post under many names, so a bot has no account.
    bot_name = record.text("bot_profile", "name") or ("" if user else record.text("username"))
    return Message(
        record.where,
        names.get(user) or bot_name or user or record.text("bot_id"),
        _plain(record.text("text") or _shown(record.fields), names),
        stamp=record.scalar("ts"),
        id=record.scalar("ts"),
        reply_to=record.scalar("thread_ts"),
        thread=record.scalar("thread_ts"),
        account=user or None,
        extra=record.without("text", _REPLIES),
    )


def _shown(part: Any) -> str:
    """The text of blocks and attachments, which is all that many bots send."""
    if isinstance(part, list):
        return "\n".join(filter(None, map(_shown, part)))
    if not isinstance(part, dict):
        return part if isinstance(part, str) else ""
    kind = part.get("type")
    if kind in ("actions", "image"):  # buttons and pictures say nothing
        return ""
    if kind in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
        return "".join(map(_shown, entries(part, "elements") or ()))
    if kind in ("user", "channel"):
        return f"<@{part.get('user_id')}>" if kind == "user" else f"<#{part.get('channel_id')}>"
    text = _shown([part.get(key) for key in _PARTS])
    return text or _shown(part.get("fallback") or part.get("url"))


def _plain(text: str, names: dict[str, str]) -> str:
    def shown(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:].partition('^')[0]}"
        return label or target.removeprefix("mailto:")

    # Slack escapes only these three characters.
    text = markup.plain_text(_BRACKETS.sub(shown, text))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
