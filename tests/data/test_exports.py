"""The exports of chat programs. All of them are invented."""

import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmark import BenchmarkError
from benchmark.data.readers import Form, ReadOptions, read_chats
from benchmark.data.readers.exports.markup import DISCORD, SLACK, ZULIP, plain_text
from benchmark.data.reading import Source, read_text
from benchmark.output.serialise import render_csv, render_json
from tests.data.test_readers import SAVINGS, said

CHATS = Path(__file__).parent / "chats"
EXPECTED = json.loads(read_text(CHATS / "expected.json"))
TEXTS = {
    name: read_text(CHATS / name) for name in EXPECTED if Path(name).suffix not in ("", ".zip")
}


def read(content, name="chat", **options):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    return read_chats(Source(name, text), ReadOptions(**options))


def replies(dialogue):
    assert all(link.known and link.relation is None for link in dialogue.links)
    return [(link.head, link.dependent) for link in dialogue.links]


def gaps(dialogue):
    return [round(unit.time - dialogue.units[0].time, 3) for unit in dialogue.units]


def reading(dialogues):
    units = [unit for dialogue in dialogues for unit in dialogue.units]
    assert all(unit.id is not None or unit.line for unit in units)
    return {
        "dialogues": len(dialogues),
        "speakers": [unit.speaker for unit in units],
        "texts": [unit.text.replace("\n", " ") for unit in units],
        "ids": [unit.id for unit in units],
        "known_replies": [list(pair) for dialogue in dialogues for pair in replies(dialogue)],
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_however_it_was_saved(name):
    expected = {"known_replies": [], **EXPECTED[name]}
    assert reading(read_chats(CHATS / name)).items() >= expected.items()
    for save in SAVINGS.values() if name in TEXTS else ():
        with contextlib.suppress(UnicodeEncodeError):
            Path(name).write_bytes(save(TEXTS[name]))
        assert reading(read_chats(name)).items() >= expected.items()
    if name in TEXTS:
        assert reading(read(TEXTS[name], "standard input")).items() >= expected.items()


@pytest.mark.parametrize("name", TEXTS)
def test_times_survive_the_output(name):
    found = read(TEXTS[name], name)
    times = [
        [unit.time for unit in dialogue.units] for dialogue in (*found, *read(render_json(found)))
    ]
    assert times[: len(found)] == times[len(found) :]


def test_times_survive_a_table_of_mixed_inputs():
    found = [dialogue for name, text in TEXTS.items() for dialogue in read(text, name)]
    times = [
        [unit.time for unit in dialogue.units] for dialogue in (*found, *read(render_csv(found)))
    ]
    assert times[: len(found)] == times[len(found) :]


@pytest.mark.parametrize("start", ["", "#ops "])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("--- Log opened Mon Mar 02 23:58:30 2026", "--- Day changed Fri Mar 06 2026"),
        ("-- Mon, 02 Mar 2026 --", "-- Fri, 06 Mar 2026 (Tue, 03 Mar 2026) --"),
        ("-- Day changed to Mon, 02 Mar 2026", "-- Day changed to Fri, 06 Mar 2026"),
        (
            "**** BEGIN LOGGING AT Mon Mar  2 23:00:00 2026",
            "**** ENDING LOGGING AT Tue Mar  3 01:00:00 2026\n"
            "**** BEGIN LOGGING AT Thu Mar  5 23:50:00 2026",
        ),
        (
            "Session Start: Mon Mar 02 23:00:00 2026\nSession Ident: #ops",
            "Session Time: Fri Mar 06 00:00:00 2026",
        ),
    ],
)
def test_a_logs_date_lines(first, second, start):
    found = read(f"{first}\n{start}23:58 <al> a\n{start}00:01 <bo> b\n{second}\n{start}0:03 <al> c")
    assert said(found[0]) == [("al", "a"), ("bo", "b"), ("al", "c")]
    assert [unit.extra["time"] for unit in found[0].units] == ["23:58", "00:01", "0:03"]
    for [chat] in (found, read(render_json(found)), read(render_csv(found))):
        assert gaps(chat) == [0, 180, 3 * 86_400 + 300]


@pytest.mark.parametrize(
    "text",
    [
        "23:59 <al> a\n--- Day changed Fri Mar 06 2026\n00:01 <bo> b",
        "--- Log opened Mon Mar 02 12:00:00 2026\n12:59 <al> a\n1:01 <bo> b",
        "23:59 <al> a\n--- Day changed Fr Okt 02 2026\n00:01 <bo> b",
        "--- Log opened Mon Mar 02 12:00:00 2026\n2026-01-01 10:00 <al> a\n2026-01-01 10:02 <bo> b",
        "**** BEGIN LOGGING AT Thu Dec 31 23:00:00 2026\n"
        "Dec 31 23:59:00 <al>\ta\nJan 01 00:01:00 <bo>\tb",
    ],
)
def test_date_lines_keep_neighbours_together(text):
    assert gaps(read(text)[0]) == [0, 120]


def slack(second, text, user="U1", **more):
    return {
        "type": "message",
        "user": user,
        "ts": f"17670000{second:02}.000100",
        "text": text,
        **more,
    }


def test_slack(caplog):
    caplog.set_level("INFO")
    ana = {"user_profile": {"display_name": "", "real_name": "Ana Li"}}
    root = slack(
        1, "<!here> *see* <https://a.example|the plan> in <#C1|ops>: `a_b` &amp;lt;", **ana
    )
    [found] = read(
        [
            slack(0, "<@U2> has joined the channel", "U2", subtype="channel_join"),
            root,
            slack(9, "<@U1> ok", "U2", thread_ts=root["ts"], subtype="thread_broadcast"),
            slack(5, "photo", subtype="file_share", username="ana"),
            slack(7, "built", None, subtype="bot_message", username="ci", thread_ts="1.000000"),
            root,
        ]
    )
    assert said(found) == [
        ("Ana Li", "@here see the plan in #ops: a_b &lt;"),
        ("Ana Li", "photo"),
        ("ci", "built"),
        ("U2", "@Ana Li ok"),
    ]
    assert (replies(found), gaps(found)) == ([(0, 3)], [0, 4, 6, 8])
    assert caplog.messages == [
        "Read chat (slack): 1 dialogue, 4 messages, 3 speakers, 1 stated reply. Left out: "
        "1 notice, 1 repeated message, 1 reply to a message that is not there."
    ]


def test_slacks_bots():
    inline = [{"type": "user", "user_id": "U9"}, {"type": "text", "text": " look"}]
    rich = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": inline}]}
    section = {"type": "section", "text": {"type": "mrkdwn", "text": "*disk* full"}}
    buttons = {"type": "actions", "elements": [{"type": "button", "text": {"text": "Close"}}]}
    [found] = read(
        [
            slack(0, "", attachments=[{"title": "DB", "text": "down", "fallback": "DB down"}]),
            slack(1, "", attachments=[{"fallback": "up"}, {"blocks": [section]}]),
            slack(2, "", blocks=[rich, buttons]),
            slack(3, "own", attachments=[{"text": "a link's preview"}]),
        ]
    )
    assert [unit.text for unit in found.units] == ["DB\ndown", "up\ndisk full", "@U9 look", "own"]


@pytest.mark.parametrize("start", [[], [slack(0, "Deleted.", subtype="tombstone")]])
def test_a_thread_without_its_first_message(start):
    thread = [slack(second, "a", thread_ts=slack(0, "")["ts"]) for second in (4, 3, 1)]
    [found] = read([*start, *thread, slack(2, "b"), slack(5, "c", thread_ts="1.000000")])
    assert replies(found) == [(0, 2), (0, 3)]


def test_discords_api():
    def message(number, user, name, text, **more):
        author, time = {"id": user, "username": name}, f"2026-03-02T10:0{number}:00+01:00"
        defaults = {
            "id": str(number),
            "channel_id": "7",
            "type": 0,
            "mentions": [],
            "timestamp": time,
        }
        return {**defaults, "author": author, "content": text, **more}

    [found] = read(
        [
            message(4, "2", "al", "hi"),
            message(
                3,
                "1",
                "al",
                "<@!1> **no** <:cat:55>",
                type=19,
                message_reference={"message_id": "1"},
            ),
            message(2, "1", "al", "", type=6),
            message(1, "1", "old name", "||why||?"),
        ]
    )
    assert said(found) == [("al", "why?"), ("al", "@al no :cat:"), ("al (2)", "hi")]
    assert (replies(found), gaps(found)) == ([(0, 1)], [0, 120, 180])


def test_telegrams_topics_stay_apart():
    def message(number, target=None, **more):
        defaults = {
            "id": number,
            "type": "message",
            "date": "2026-03-02T10:00:00",
            "text": f"m{number}",
        }
        return {**defaults, "from": None, "from_id": "user1", "reply_to_message_id": target, **more}

    topic = message(2, type="service", action="topic_created", title="tea")
    found = [message(1), topic, message(3, 2), message(4, 3), message(5, 1, reply_to_peer_id="c9")]
    main, tea = read({"id": 8, "messages": found})
    assert (said(main), replies(main)) == ([("user1", "m1"), ("user1", "m5")], [])
    assert (tea.id, replies(tea)) == ("8/tea", [(0, 1)])


def test_messenger():
    found = [
        {
            "sender_name": "Bo",
            "timestamp_ms": 1767000003000,
            "content": "Reacted \xe2\x9d\xa4 to your message ",
        },
        {"sender_name": "Bo", "timestamp_ms": 1767000002000, "call_duration": 5, "content": "Call"},
        {"sender_name": "Bo", "timestamp_ms": 1767000001500, "content": "oui"},
        {"sender_name": "Zo\xc3\xab", "timestamp_ms": 1767000000000, "content": "th\xc3\xa9?"},
    ]
    [chat] = read({"participants": [], "messages": found, "title": "Zo\xc3\xab"})
    assert (chat.id, said(chat), gaps(chat)) == ("Zoë", [("Zoë", "thé?"), ("Bo", "oui")], [0, 1.5])
    assert [unit.line for unit in chat.units] == [20, 15]


def test_matrix():
    def event(number, body, relation=None, sender="@a:x", **more):
        content = {"msgtype": "m.text", "body": body, "m.relates_to": relation, **more}
        defaults = {"type": "m.room.message", "sender": sender, "event_id": f"${number}"}
        return {**defaults, "content": content, "origin_server_ts": 1767000000000 + number}

    edit = {"rel_type": "m.replace", "event_id": "$0"}
    thread = {"rel_type": "m.thread", "event_id": "$0", "m.in_reply_to": {"event_id": "$1"}}
    events = [
        event(0, "tae?"),
        event(1, "> <@a:x> tae?\n\nyes", {"m.in_reply_to": {"event_id": "$0"}}),
        event(2, "* tea?", edit, **{"m.new_content": {"body": "tea?"}}),
        event(3, "* no", edit, "@b:x", **{"m.new_content": {"body": "no"}}),
        event(4, "**now**", thread | {"is_falling_back": True}, formatted_body="<b>now</b>"),
        event(5, "milk", thread),
        event(6, "") | {"content": {}},
        event(7, "") | {"type": "m.room.member"},
    ]
    [found] = read({"chunk": events[::-1]})
    assert [unit.text for unit in found.units] == ["tea?", "yes", "now", "milk"]
    assert replies(found) == [(0, 1), (0, 2), (1, 3)]
    assert replies(read({"chunk": events[4:]})[0]) == [(0, 1)]


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (
            "x-markdown",
            "@_**Al|4** [said](#narrow/near/1):\n```quote\ntea?\n```\n@**Al** *yes*",
        ),
        (
            "html",
            '<p><span>Al</span> <a href="#narrow/near/1">said</a>:</p>\n<blockquote><p>tea?</p>'
            '</blockquote><p><span class="user-mention">@Al</span> <em>yes</em></p>',
        ),
    ],
)
def test_zulip(kind, content):
    def message(number, text, channel):
        defaults = {"id": number, "sender_full_name": "Al", "timestamp": number, "subject": "t"}
        return {
            **defaults,
            "content": text,
            "content_type": f"text/{kind}",
            "display_recipient": channel,
        }

    first, second = read([message(1, "tea?", "a"), message(2, "hi", "b"), message(3, content, "a")])
    assert (said(first)[1], replies(first), second.id) == (("Al", "@Al yes"), [(0, 1)], "b/t")


@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("3/2/26, 11:59\u202fAM - ", "3/2/26, 12:01\u202fPM - ", 120),
        ("12/31/25, 11:59 PM - ", "1/1/26, 12:01 AM - ", 120),
        ("[02/03/2026, 23:59:00] ", "[03/03/2026, 00:01:00] ", 120),
        ("[3/2/26, 11:59:00 PM] ", "[3/3/26, 12:01:00 AM] ", 120),
        ("2/3/26, 11:59 a.\xa0m. - ", "2/3/26, 1:00 p.\xa0m. - ", 3660),
        ("2026. 3. 2. 오전 11:59 - ", "2026. 3. 2. 오후 1:00 - ", 3660),
        ("02.03.26, 11:59 mittags - ", "02.03.26, 6:00 abends - ", 21660),
        ("٢\u200f/٣\u200f/٢٠٢٦، ١١:٥٩ ص - ", "٢\u200f/٣\u200f/٢٠٢٦، ١:٠٠ م - ", 3660),  # noqa: RUF001
        ("2.3.2026 klo 11.59 - ", "2.3.2026 klo 13.00 - ", 3660),
    ],
)
def test_whatsapp_in_any_locale(first, second, gap):
    [found] = read(
        f'{first}Ana changed the subject to "tea: today"\n{first}Ana\xa0Li: *tea*?\nor: coffee\n'
        f"{second}~\u202fAna Li: @\u2068Bo\u2069 ok\n{second}Bo left\n"
    )
    assert said(found) == [("Ana Li", "tea?\nor: coffee"), ("Ana Li", "@Bo ok")]
    assert (gaps(found), [unit.line for unit in found.units]) == ([0, gap], [2, 4])


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ('5/3/26, 10:02 - Al "Ace" Li: hi', ['Al "Ace" Li']),
        ("Ana: it fails\n#include <stdio.h>\n#include <math.h>\nBo: add -lm", ["Ana", "Bo"]),
        ("Ana: he wrote\n5/3/26, 10:02 - Cy: no\nBo: oh", ["Ana", "Cy", "Bo"]),
    ],
)
def test_what_only_looks_like_an_export_or_a_notice(text, speakers):
    assert [unit.speaker for unit in read(text)[0].units] == speakers


def test_androids_notices():
    lines = [
        "Ana changed the group description to: keys",
        "Ana hat den Betreff zu \u201eTee: heute\u201c geändert",
        "Bo: This message was deleted",
        "Ana: You deleted this message",
        'Cy "Ace: say "hi"',
        "Bo: This message was deleted, why?",
    ]
    [found] = read("".join(f"12/03/2026, 10:03 - {line}\n" for line in lines))
    assert said(found) == [('Cy "Ace', 'say "hi"'), ("Bo", "This message was deleted, why?")]


def test_an_iphones_notices_and_photos():
    stamp = "[02/03/2026, 10:00:00]"
    [found] = read(
        f"{stamp} Crew: \u200eMessages are encrypted.\n\u200e{stamp} Bo: \u200eimage omitted\n"
        f"{stamp} Bo: nice \u200e<This message was edited>\n"
    )
    assert said(found) == [("Bo", "image omitted"), ("Bo", "nice")]


@pytest.mark.parametrize(
    "start", ["23:59:5{} From  {}  To  Everyone:\n\t", "23:59:5{}\t From {} : ", "00:09:0{}\t{}:\t"]
)
def test_zoom(start):
    chat = [
        ("Ana", "does anybody have the link to the deck"),
        ("Bo", 'Reacted to "does anybody have th..." with x'),
        ("Bo", "does"),
        ("Cy", 'Replying to "does anybody have th..."\n\t\n\there: a.example'),
    ]
    [found] = read("".join(f"{start.format(i, who)}{text}\n" for i, (who, text) in enumerate(chat)))
    assert said(found) == [chat[0], chat[2], ("Cy", "here: a.example")]
    assert (replies(found), gaps(found)) == ([(0, 2)], [0, 2, 3])


@pytest.mark.parametrize("start", ["{} 2026-03-02 [10:00] ", "[10:00] #{} ", "#{} "])
def test_irc_channels_stay_apart(start):
    lines = [("a", "<@ana> hi"), ("b", "<bo> yo"), ("a", "-!- cy has joined"), ("a", "* cy waves")]
    first, second = read("".join(f"{start.format(channel)}{line}\n" for channel, line in lines))
    assert (said(first), said(second)) == ([("ana", "hi"), ("cy", "waves")], [("bo", "yo")])


def test_subtitles(caplog):
    [found] = read(
        "WEBVTT\n\nNOTE made up\n\n00:01.000 --> 00:02.000\n[SPEAKER_00]: <i>tea</i>? 1 < 2\n\n"
        "stray\n\n00:02.000 --> 00:03.000\n\n59:03.500 --> 59:04.000\n<v Bo>yes</v><v Cy>no</v>\n\n"
        "1:00:00.000 --> 1:00:01.000\n- why?\n- because\n"
    )
    assert said(found) == [
        ("SPEAKER_00", "tea? 1 < 2"),
        *(("Bo", "yes"), ("Cy", "no"), ("", "why?"), ("", "because")),
    ]
    assert gaps(found) == [0, 3542.5, 3542.5, 3599, 3599]
    assert "line 8: left out" in caplog.text


def test_dialogues_in_one_string_of_a_table():
    [found] = read('id,dialogue,summary\nd1,"Ana: tea?\r\nBo: yes",Tea.\n', "a.csv")
    assert (found.id, said(found)) == ("d1", [("Ana", "tea?"), ("Bo", "yes")])
    assert found.extra == {"summary": "Tea."}


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4",
        "a_b_c and d_e",
        "https://a.example/_x_/~y~",
        "ls *.py *.md",
        "a || b || c",
        "see __init__.py",
        "x.__len__ or __len__()",
        "a*b*c",
        "(a+b)*c*(d+e)",
        "*.py,*.md",
    ],
)
@pytest.mark.parametrize("marks", [SLACK, DISCORD, ZULIP])
def test_what_only_looks_like_markup(text, marks):
    assert plain_text(text, marks=marks) == text


@pytest.mark.parametrize(
    ("marks", "text", "expected"),
    [
        (SLACK, "_call __init__ now_ *_a_* ||x||", "call __init__ now a ||x||"),
        (DISCORD, "__now__, ___a___ and **see __init__.py**.", "now, a and see __init__.py."),
        (ZULIP, "_a_ __b__ **c** ~~d~~", "_a_ __b__ c d"),
    ],
)
def test_each_program_has_its_own_markup(marks, text, expected):
    assert plain_text(text, marks=marks) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ([slack(1, "a"), slack(2, {"b": 1})], {}, 'message 1: "text" is'),
        ([slack(1, "a"), "b"], {}, "message 1: found 'b'"),
        ([slack(1, "a", subtype="channel_join")], {}, "Left out: 1 notice. Name an input"),
        (TEXTS["zulip.json"], {"format": "slack"}, "Check --input-format|Left out: 2 notices"),
        (TEXTS["slack.json"], {"format": "telegram"}, "no list of messages"),
        ("Ana: hi", {"format": "whatsapp"}, "no line like"),
        ("Ana: hi", {"format": "srt"}, "not valid SRT"),
        (TEXTS["plain-subtitles.srt"].replace("00:00:06,100", "6"), {}, "line 10: this cue"),
        ([{"dialogue": "a: b"}] * 2 + [{}], {}, 'record 2 has no "dialogue"'),
    ],
    ids=range(9),
)
def test_mistakes(content, options, message):
    with pytest.raises(BenchmarkError, match=f"chat.*({message})"):
        read(content, **options)


def test_the_guessing_reader_can_be_asked_for():
    assert said(read(TEXTS["slack.json"], format="json")[0])[0][0] == "U01AAA"


VALUES = st.sampled_from([None, True, -1, 1e400, 10**30, "", "x", [], [1], [{}], {}, {"id": []}])


@st.composite
def damaged(draw):
    text = TEXTS[name := draw(st.sampled_from(sorted(TEXTS)))]
    if not name.endswith(".json"):
        start = draw(st.integers(0, len(text)))
        new = draw(st.text("09:.,-<>[] \n\t", max_size=4))
        return text[:start] + new + text[start + draw(st.integers(0, 20)) :]
    objects = []
    content = json.loads(text, object_hook=lambda mapping: objects.append(mapping) or mapping)
    for target in draw(st.lists(st.sampled_from(objects), min_size=1, max_size=3)):
        target[draw(st.sampled_from(sorted(target)))] = draw(VALUES)
    return json.dumps(content)


@pytest.mark.slow
@settings(suppress_health_check=list(HealthCheck), max_examples=1500)
@given(damaged(), st.none() | st.none() | st.sampled_from(Form))
def test_no_damage_ends_in_a_traceback(text, form):
    with contextlib.suppress(BenchmarkError):
        for found in read(text, format=form):
            assert all(max(x.head, x.dependent) < len(found.units) for x in found.links)
