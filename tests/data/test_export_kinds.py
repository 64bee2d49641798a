"""Further files of the kinds that `chats/` has one of. All of them are invented."""

import json
from pathlib import Path

import pytest

from benchmark import BenchmarkError
from benchmark.data.readers import read_chats
from tests.data.test_exports import TEXTS, gaps, read, replies, slack
from tests.data.test_readers import said

DAY = 86_400


@pytest.mark.parametrize(
    "heading",
    [
        "10:00:0{} Od {} do Wszyscy:\n\t",
        "10:00:0{} De {} à Tout le monde :\n\t",
        "10:00:0{} Kimden {} Kime Herkes : ",
        "10:00:0{} 送信元: {} 送信先: 全員:\n\t",
        "10:00:0{} {} 对 所有人\uff1a\n\t",
        "10:00:0{}\t Od  {} : ",
        "10:00:0{} From {} to Hosts and panelists: ",
    ],
)
def test_zoom_in_any_language(heading):
    chat = [("Ana de Sá", "note: going to lunch"), ("Bo Li (he/him)", "ok"), ("Cy", "bye")]
    [found] = read("".join(f"{heading.format(i, who)}{x}\n" for i, (who, x) in enumerate(chat)))
    assert said(found) == chat


def test_zoom_names_only_a_direct_messages_addressee():
    [found] = read("10:00:00\t Od  Jan Kos : a\n10:00:05\t Od  Jan Kos  do  Ewa(Prywatnie) : b\n")
    assert said(found) == [("Jan Kos", "a"), ("Jan Kos", "b")]


@pytest.mark.parametrize("names", [("De Vries", "De Jong"), ("Speaker 1", "Speaker 2")])
def test_a_transcript_whose_names_begin_alike_is_no_zoom_chat(names):
    [found] = read("".join(f"10:00:0{i} {name}: go to bed\n" for i, name in enumerate(names)))
    assert tuple(unit.speaker for unit in found.units) == names


@pytest.mark.parametrize(
    ("text", "texts", "links"),
    [
        ("Hat auf \u201etea?\u201c mit 👍🏽 reagiert", [], []),
        ("「tea?」に❤️でリアクションしました", [], []),
        ('Se ha eliminado una reacción 👍 de "tea?"', [], []),
        ('Reagiu a tea? com "👏"', [], []),
        ('Ha reaccionado a "sent before we joine..." con 👍', [], []),
        ('Répondre à "tea?"\n\t\n\tyes', ["yes"], [(0, 1)]),
        ("「tea?」への返信:\n\tyes\n\tAna, Cy:👍", ["yes"], [(0, 1)]),
        ('who said "tea?" 😀', ['who said "tea?" 😀'], []),
        ('I love "Dune" so much 😀', ['I love "Dune" so much 😀'], []),
        ('you said "tea?"\n\tand left', ['you said "tea?"\nand left'], []),
    ],
)
def test_zooms_reactions_and_replies_by_their_shape(text, texts, links):
    [found] = read(f"10:00:00 From Ana to All:\n\ttea?\n10:00:05 From Bo to All:\n\t{text}\n")
    assert ([unit.text for unit in found.units[1:]], replies(found)) == (texts, links)


def test_teams(caplog):
    def message(number, html, **more):
        defaults = {
            "id": str(number),
            "messageType": "message",
            "from": {"user": {"displayName": "Al"}},
        }
        defaults["createdDateTime"] = f"2026-03-04T09:0{number}:00.5Z"
        return {**defaults, "body": {"contentType": "html", "content": html}, **more}

    def attached(**content):
        return {"attachments": [{"content": json.dumps(content)}, {"content": None}]}

    thread = [
        message(4, '<attachment id="2"></attachment>no', replyToId="1", **attached(messageId="2")),
        message(3, "", replyToId="1", deletedDateTime="2026-03-05T00:00:00Z"),
        message(2, '<at id="0">Bo</at> <emoji alt="🍵"></emoji>', replyToId="1"),
    ]
    found = [
        message(7, "", **attached(body=[{"type": "TextBlock", "text": "built"}])),
        message(6, "", **attached(originalMessageContent="<p>shut</p>")),
        message(5, "<systemEventMessage/>", messageType="unknownFutureValue"),
        message(1, "<p>tea?</p>", subject="Break", replies=thread),
    ]
    caplog.set_level("INFO")
    [chat] = read({"value": found})
    assert [unit.text for unit in chat.units] == ["Break\ntea?", "Bo 🍵", "no", "shut", "built"]
    assert replies(chat) == [(0, 1), (1, 2)]
    assert "Left out: 1 notice, 1 deleted message." in caplog.text


def test_a_takeout_of_google_chat():
    content = json.loads(TEXTS["google-chat.json"])
    first, second, _ = content["messages"]
    second["previous_message_versions"] = [{"created_date": second.pop("created_date")}]
    content["messages"].append({"message_state": "DELETED", "topic_id": "tA"})
    for message in content["messages"]:
        message.pop("message_id", None)
    folder = Path("Google Chat/Groups/Space A")
    folder.mkdir(parents=True)
    (folder / "messages.json").write_text(json.dumps(content, indent=1))
    (folder / "group_info.json").write_text(json.dumps({"members": [first["creator"]]}))
    (folder / "File-broken.json").write_text("{")
    [found] = read_chats("Google Chat")
    assert (gaps(found), replies(found)) == ([0, 40, 110], [(0, 2)])


def test_a_month_in_another_language_is_no_other_month():
    text = TEXTS["google-chat.json"].replace("Tuesday, March 3, 2026 at", "Di., 30. März 2026 um")
    assert gaps(read(text.replace("30. März", "1. Juni", 1))[0]) == [0, 40, 110]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2026/03/02(月)\n21:10", "2026/03/04(水)\n21:10"),
        ("2026.03.02 Monday\n9:10PM", "2026.03.04 Wednesday\n9:10PM"),
        ("Monday, March 2, 2026\n9:10 PM", "Wednesday, March 4, 2026\n9:10 PM"),
        ("2026년 3월 2일 월요일\n오후 9:10", "2026년 3월 4일 수요일\n오후 9:10"),
    ],
)
def test_line(first, second):
    [found] = read(
        f'[LINE] Bo\n\n{first}\tAna\t"one\n\n""two"""\n22:00\t\tBo joined.\n22:01\tBo left.\n\n'
        f'{second}\tBo Li\t"ok"\n'
    )
    assert said(found) == [("Ana", 'one\n\n"two"'), ("Bo Li", '"ok"')]
    assert (gaps(found), [unit.line for unit in found.units]) == ([0, 2 * DAY], [4, 11])


def test_imessage():
    day = "Mar 04, 2026  6:1"
    [found] = read(
        f"{day}0:00 PM Bo named the conversation Tea\n\n"
        f"{day}1:00 PM\nMe\ntea?\n\nnow\nTapbacks:\nLoved by Bo\n\n"
        f"    {day}3:00 PM\n    Bo\n    yes\n\n"
        f"{day}2:00 PM\nCy\n{day}2:00 PM bey\nEdited 5 seconds later: bye\n\n"
        f"{day}3:00 PM (Read by you after 1 minute)\nBo\nyes\n"
        "This message responded to an earlier message.\n"
    )
    assert said(found) == [("Me", "tea?\nnow"), ("Cy", "bye"), ("Bo", "yes")]
    assert (replies(found), gaps(found)) == ([(0, 2)], [0, 60, 120])


def test_discords_forwards_and_polls_from_the_api():
    def message(number, **more):
        defaults = {
            "id": number,
            "channel_id": "7",
            "mentions": [],
            "timestamp": number,
            "content": "",
        }
        return {**defaults, "author": {"username": "al"}, **more}

    poll = {"question": {"text": "When?"}, "answers": [{"poll_media": {"text": "now"}}]}
    embed = {"title": "CI", "url": "a.example", "fields": [{"name": "main", "value": "red"}]}
    found = [
        message(1, poll=poll),
        message(2, message_snapshots=[{"message": {"content": "", "embeds": [embed]}}]),
        message(3, content="see", embeds=[embed]),
    ]
    assert [unit.text for unit in read(found)[0].units] == ["When?\nnow", "CI\nmain\nred", "see"]


def test_a_matrix_edit_that_only_its_message_holds():
    [found] = read_chats(Path(__file__).parent / "chats/matrix-pages/page2.json")
    assert found.units[0].text == "tea at six?"


def test_zulip_keeps_the_words_around_its_quotes():
    content = json.loads(TEXTS["zulip-said-in-markdown.json"])
    quoting = content["messages"][1]["content"]
    content["messages"][1]["content"] = f"well\n{quoting}\n{quoting}!"
    [found] = read(content)
    assert (found.units[1].text, replies(found)) == ("well\nyes\nyes!", [(0, 1)])


def test_messenger_keeps_what_somebody_says_of_another():
    message = {"sender_name": "Ana", "timestamp_ms": 1, "content": "Bo left the group."}
    assert len(read({"participants": [], "messages": [message]})[0].units) == 1


def test_subtitles_that_only_repeat_themselves_do_not_roll():
    cues = (f"00:0{second}.000 --> 00:0{second}.500\nNo.\n\n" for second in range(3))
    assert len(read("WEBVTT\n\n" + "".join(cues))[0].units) == 3


def test_an_irc_log_with_any_number_of_notices():
    notice, *_, first, second = TEXTS["irc-notice-first.txt"].splitlines(keepends=True)
    [found] = read(notice * 500 + first + notice + second)
    assert said(found) == [("ruth", "is the gate open?"), ("omar", "since eight")]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("a.txt", f"{'=' * 62}\nGuild: Potters\nChannel: general\n", "the channel as JSON"),
        ("messages.html", '<!DOCTYPE html>\n<div class="page_wrap">', "Machine-readable JSON"),
    ],
)
@pytest.mark.parametrize("is_folder", [False, True])
def test_a_refusal_names_the_export_to_use(name, text, advice, is_folder):
    Path("export").mkdir()
    Path("export", name).write_text(text)
    with pytest.raises(BenchmarkError, match=f"{name}.*{advice}"):
        read_chats("export" if is_folder else Path("export", name))


def test_messages_without_text_are_counted(caplog):
    caplog.set_level("INFO")
    read([slack(1, ""), slack(2, ""), slack(3, "a")])
    assert "3 messages, 1 speaker, 2 messages without text." in caplog.text


@pytest.mark.parametrize(
    ("stamps", "order", "days", "is_doubted"),
    [
        (["1/5/26 10:00", "2/4/26 10:00"], None, 30, False),
        (["2/5/26 10:00", "3/4/26 11:00", "3/4/26 10:00"], None, 29, False),  # newest first
        (["4/3/26 10:00", "4/3/26 11:00"], None, 0, False),
        (["4/3/26 10:00", "5/3/26 10:00"], None, 1, True),
        (["4/3/26 10:00", "5/3/26 10:00"], "month-first", 30, False),
        (["4.3.2026 10:00", "5.3.2026 10:00"], "month-first", 30, False),
    ],
)
def test_the_order_of_day_and_month(stamps, order, days, is_doubted, caplog):
    text = "time,speaker,text\n" + "".join(f"{stamp},Al,hi\n" for stamp in stamps)
    assert gaps(read(text, "a.csv", date_order=order)[0])[-1] // DAY == days
    assert ("--date-order month-first" in caplog.text) == is_doubted


@pytest.mark.parametrize(
    ("stamps", "gap"), [("46083.5 46084", DAY / 2), ("46083 46084", 1), ("39999.5 46084", 6084.5)]
)
def test_a_spreadsheets_day_numbers(stamps, gap):
    text = "time,speaker,text\n" + "".join(f"{stamp},Al,hi\n" for stamp in stamps.split())
    assert gaps(read(text, "a.csv")[0]) == [0, gap]


@pytest.mark.parametrize(
    ("row", "count"),
    [("Ergebnis,,2", 2), (",Total,2", 2), ("3,,", 2), ("3,Bo,2", 3), ("3,Bo,", 3), ("3,,Total", 3)],
)
def test_a_row_of_totals(row, count):
    [found] = read(f"id,speaker,text\n1,Al,tea?\n2,Bo,yes\n{row}\n", "a.csv")
    assert len(found.units) == count


@pytest.mark.parametrize("name", ["imessage.txt", "zoom-no-addressee.txt", "youtube-rolling.vtt"])
def test_old_line_ends_and_hard_spaces(name):
    def words(text):
        return [(unit.speaker, unit.text.split()) for unit in read(text)[0].units]

    hard = TEXTS[name].replace("so how", "so\xa0how").replace("  ", "\xa0\xa0")
    assert words(hard.replace("\n", "\r")) == words(TEXTS[name])
