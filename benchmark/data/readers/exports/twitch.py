"""Twitch: the chat of a video, as TwitchDownloader saves it."""

from benchmark.data.readers.exports.layout import Layout

TWITCH = Layout(
    program="Twitch",
    lists=("comments",),
    signs=("commenter", "message", "content_offset_seconds"),
    speaker="commenter.display_name commenter.name",
    account="commenter._id",
    text="message.body",
    stamp="content_offset_seconds",
    id="_id",
    channel="content_id",
    used=("_id", "message"),
)
