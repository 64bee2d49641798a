"""What `parse` and `show` write, and that text stays text in it."""

import csv
import io
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.image import imread

from benchmark import Dialogue, Link, Unit
from benchmark.data.reading import Source
from benchmark.output import serialise as records
from benchmark.output import threads
from benchmark.output.parse import Parse
from tests.helpers import dialogue, dialogues_in, write_json

NASTY = ["<script>alert(1)</script>", '=1+1 | 50% "x" $a$', "\\N &amp; }\\", "\x1b[2Jesc 🍵 茶"]
PARSE = Parse(
    '"a"',
    [Unit(text, f"@{i}", f"m{i}", {"time": "9:00"}) for i, text in enumerate(NASTY)],
    [Link(0, 1, '<b>"', 0.5), Link(0, 2, "A", 0.25), Link(0, 3, None), Link(1, 3, "B", 0.9)],
    {"room": "tea"},
)


def svg_texts(svg):
    return " ".join(node.text or "" for node in ElementTree.fromstring(svg).findall(".//{*}text"))


words = st.text("ab ,;\"'=+-\n|é\u2028", max_size=6).map(str.strip)


@st.composite
def dialogues(draw):
    units = draw(
        st.lists(
            st.builds(Unit, words, words, st.none() | words.filter(bool)), min_size=1, max_size=4
        )
    )
    ends = st.integers(0, len(units) - 1)
    pairs = (
        draw(st.sets(st.tuples(ends, ends).filter(lambda pair: pair[0] != pair[1]), max_size=3))
        if len(units) > 1
        else ()
    )
    links = [
        Link(head, dependent, draw(st.sampled_from(["=A", None])))
        for dependent, head in sorted(pairs)
    ]
    return Dialogue(draw(st.sampled_from([None, "d", "e", 7])), units, links)


@given(st.lists(dialogues(), min_size=1, max_size=3))
@example(written=[dialogue(3, [(0, 2, "A"), (1, 2, "B")])])
@pytest.mark.parametrize(
    "render", [records.render_json, records.render_json_lines, records.render_csv]
)
def test_what_is_written_reads_back(render, written):
    found = dialogues_in(Source("standard input", render(written)))
    assert [(dialogue.units, dialogue.links) for dialogue in found] == [
        (dialogue.units, dialogue.links) for dialogue in written
    ]


def test_json_keeps_ids_and_extras():
    record = json.loads(records.render_json([PARSE]))[0]
    assert (record["id"], record["room"]) == ('"a"', "tea")
    fields = {"id": "m0", "speaker": "@0", "text": NASTY[0], "time": "9:00"}
    assert record["edus"][0] == fields | {"thread": 0}
    link = {"x": 1, "y": 3, "type": "B", "confidence": 0.9, "x_id": "m1", "y_id": "m3"}
    assert record["relations"][-1] == link


def test_csv_runs_no_formula():
    rows = list(csv.DictReader(io.StringIO(records.render_csv([PARSE]))))
    assert [(row["index"], row["head"]) for row in rows] == list(
        zip("01233", ["", *"0001"], strict=True)
    )
    assert (rows[1]["text"], rows[1]["speaker"]) == (f"'{NASTY[1]}", "'@1")
    assert (rows[1]["time"], rows[1]["dialogue.room"]) == ("9:00", "tea")


def test_threads():
    assert Parse(None, dialogue(4).units, PARSE.links).threads().splitlines() == [
        "0 a: text 0",
        '  1 b: text 1  [← 0 <b>" 0.50]',
        "    3 b: text 3  [← 1 B 0.90; 0 (no label)]",
        "  2 a: text 2  [← 0 A 0.25]",
    ]
    assert "\x1b" not in PARSE.threads()


def test_threads_show_every_unit_of_a_long_chain_or_a_cycle():
    chain = dialogue(3000, [(5, 4, "A"), *((i - 1, i, "A") for i in range(5, 3000))], name=None)
    lines = threads.render_threads([chain]).splitlines()
    assert lines[:5] == ["Thread 0", "0 a: text 0", "", "Thread 1", "1 b: text 1"]
    assert [int(line.split()[0]) for line in lines if ":" in line] == list(range(3000))
    assert max(map(len, lines)) < 80


def test_networkx():
    graph = PARSE.to_networkx()
    fields = {"id": "m1", "speaker": "@1", "text": NASTY[1], "time": "9:00"}
    assert graph.nodes[1] == fields | {"thread": 0}
    assert graph.edges[1, 3, 0] == {"relation": "B", "confidence": 0.9}
    assert (graph.number_of_edges(), graph.graph) == (4, {"id": '"a"', "room": "tea"})


@pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz")
def test_graphviz_draws_the_text_as_it_is():
    done = subprocess.run(["dot", "-Tsvg"], input=PARSE.to_dot().encode(), capture_output=True)
    assert done.returncode == 0
    assert all(text in svg_texts(done.stdout) for text in (*NASTY[:3], '<b>" 0.50'))


def test_show_draws_in_every_format(cli):
    file = write_json("parsed.json", [PARSE.to_dict()] * 2)
    outcome = cli("show", file)
    assert "first of 2" in outcome.err
    assert all(text in svg_texts(outcome.out) for text in (*NASTY[:3], "🍵 茶", "1: B 0.90"))
    assert "font lacks" in cli("show", file, "--out", "arcs.png").err
    assert imread("arcs.png").std() > 0.02


def test_show_sets_predictions_beside_gold(cli):
    gold = write_json("gold.json", PARSE.to_dict())
    write_json(
        "p.json", [{"relations": [{"x": 0, "y": 2, "type": "A"}, {"x": 2, "y": 3, "type": "C"}]}]
    )
    texts = svg_texts(cli("show", gold, "--predictions", "p.json", "--units", "2:").out)
    assert all(part in texts for part in ("Gold", "Predicted", "2: C", "1: B"))
    assert NASTY[0] not in texts


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("--dialogue 10", "position up to 9"),
        ("--units 3", "as 100:150"),
        ("--units 99:", "past the dialogue's end"),
        ("--out arcs.pdf", "svg, png, html"),
    ],
)
def test_mistakes_of_show(cli, options, hint):
    outcome = cli("show", "sample-plans:test", *options.split())
    assert outcome.status == 2
    assert hint in outcome.err
    assert not list(Path().glob("arcs*"))
