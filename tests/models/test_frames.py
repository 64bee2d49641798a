"""Data frames and other rows in, and frames, arrays and graphs out."""

import json

import networkx as nx
import numpy as np
import openpyxl
import pandas
import pyarrow
import pytest

import benchmark
from benchmark import BenchmarkError, Link, ReadOptions, Unit
from benchmark.output.parse import Parse

MELD = pandas.DataFrame(
    {
        "Utterance": ["who has the key?", "lunch?", "Ana: I do", None, "thanks"],
        "Speaker": ["Ana", "Cy", "Bo", "Di", "Ana"],
        "Emotion": ["neutral"] * 5,
        "Dialogue_ID": [7, 3, 7, 3, 7],
        "Utterance_ID": [0, 0, 1, 1, 2],
    },
    index=[10, 8, 6, 4, 2],
)
SAMSUM = [{"id": "13", "dialogue": "Ana: tea?\r\nBo: yes", "summary": "Tea."}] * 2
DAILY = [{"dialog": ["Tea ? ", " Yes . ", " Good . "], "act": [2, 1, 1]}] * 2


@pytest.fixture(scope="module")
def model():
    return benchmark.load_model()


def said(parses):
    return [[(unit.speaker, unit.text) for unit in parse.units] for parse in parses]


def test_a_frame_comes_back_in_its_own_order_with_its_own_ids(model):
    parses = model.parse_all(MELD)
    frame = parses.to_dataframe()
    assert list(frame.index) == list(MELD.index)
    assert list(frame.dialogue_id) == list(MELD.Dialogue_ID)
    assert list(frame.message_id) == list(MELD.Utterance_ID)
    assert list(frame.text) == list(MELD.Utterance.fillna(""))
    [link] = (link for link in parses[0].links if link.dependent == 1)
    assert MELD.join(frame).loc[6, ["parent", "relation"]].tolist() == [link.head, link.relation]
    assert frame.parent.isna()[10]
    assert parses[0].to_dataframe().equals(frame[frame.dialogue_id == 7])


def test_rows_read_as_the_same_table_in_a_file_does(model, cli):
    MELD.to_csv("meld.csv", index=False)
    MELD.to_parquet("meld.parquet", index=False)
    MELD.to_excel("meld.xlsx", index=False)
    expected, records = model.parse_all("meld.csv"), MELD.to_dict("records")
    forms = [MELD, records, iter(records), MELD.itertuples(), MELD.to_dict("list")]
    forms += [pyarrow.Table.from_pandas(MELD), MELD.set_index("Dialogue_ID")]
    for given in (*forms, "meld.parquet", "meld.xlsx"):
        parses = model.parse_all(given)
        assert said(parses) == said(expected)
        assert [parse.links for parse in parses] == [parse.links for parse in expected]
        assert list(parses.to_dataframe().speaker) == list(MELD.Speaker)
    assert len(json.loads(cli("parse", "meld.parquet").out)) == 2


def test_fields_name_a_frames_columns(model):
    frame = MELD.rename(columns={"Utterance": "words", "Dialogue_ID": "scene"})
    with pytest.raises(BenchmarkError, match="no column for the text, only words, Speaker"):
        model.parse_all(frame)
    reading = ReadOptions(fields={"text": "words", "dialogue": "scene"})
    assert [parse.id for parse in model.parse_all(frame, reading=reading)] == [7, 3]
    with pytest.raises(BenchmarkError, match="That is 2 logs"):
        model.parse(MELD)


@pytest.mark.parametrize(
    ("rows", "units"),
    [
        (SAMSUM, [("Ana", "tea?"), ("Bo", "yes")]),
        (DAILY, [("A", "Tea ?"), ("B", "Yes ."), ("A", "Good .")]),
    ],
)
def test_a_row_may_hold_a_whole_dialogue(model, rows, units):
    frame = pandas.DataFrame(rows, index=["x", "y"])
    frame.to_parquet("rows.parquet")
    for given in (
        rows,
        frame,
        frame.to_dict("list"),
        pandas.read_parquet("rows.parquet"),
        "rows.parquet",
    ):
        assert said(model.parse_all(given)) == [units] * 2
    assert said([model.parse(rows[0])]) == [units]
    assert list(model.parse_all(frame).to_dataframe().index) == sorted("xy" * len(units))


def test_a_workbook_may_have_a_title_and_other_sheets(cli):
    book = openpyxl.Workbook()
    for row in (["Our chat"], [], ["speaker", "text"], ["Zoë", "tea, or?"], ["Bo", 5]):
        book.active.append(row)
    book.create_sheet("Totals").append([1, 2])
    book.save("chat.xlsx")
    outcome = cli("parse", "chat.xlsx")
    assert [edu["text"] for edu in json.loads(outcome.out)[0]["edus"]] == ["tea, or?", "5"]
    assert "Totals" in outcome.err


@pytest.mark.parametrize("given", [range(3), {"a", "b"}, np.zeros((2, 2)), [None], 5])
def test_what_is_no_dialogue_is_shown_an_accepted_form(model, given):
    for parse in (model.parse, model.parse_all):
        with pytest.raises(BenchmarkError, match=r'Give messages, as \[\("Ana"'):
            parse(given)


def test_edge_index(model):
    parse = model.parse_all(MELD)[0]
    ends, relations = parse.edge_index()
    assert parse.links
    assert parse.links == tuple(
        map(Link, *ends, [model.relations[relation] for relation in relations])
    )
    assert [tensor.shape for tensor in model.parse(["hi"]).edge_index()] == [(2, 0), (0,)]


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
@pytest.mark.parametrize("ids", [(None, None), (5, 6), (5, 5)])
def test_a_graph_can_be_written_and_read(kind, ids):
    extra = {"tags": ["a"], "none": None, "start": "9:00"}
    units = [Unit("tea? <b>\x1b", "Ana", ids[0], extra), Unit("yes", "Bo", ids[1])]
    graph = Parse(3, units, [Link(0, 1, None), Link(0, 1, "Comment", 0.5)], extra).to_networkx()
    getattr(nx, f"write_{kind}")(graph, "graph.xml")
    again = getattr(nx, f"read_{kind}")("graph.xml")
    assert [node["text"] for node in again.nodes.values()] == ["tea? <b>\ufffd", "yes"]
    assert [edge.get("relation") for edge in again.edges.values()] == [None, "Comment"]
