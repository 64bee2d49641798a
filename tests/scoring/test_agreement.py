"""`data agree`, against scikit-learn and against counts by hand."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn.metrics import cohen_kappa_score

import benchmark
from benchmark.scoring.agreement import kappa_of_sums
from tests.helpers import write_json

FIRST = Path(__file__).parents[2] / "examples/annotation/first.csv"


def chat(name, *links):
    edus = [{"speaker": "AB"[n % 2], "text": f"={name} {n}"} for n in range(5)]
    relations = [{"x": x, "y": y, "type": label} for y, (x, label) in enumerate(links, 1)]
    return {"id": name, "edus": edus, "relations": relations}


OURS = chat("tea", (0, "Answer"), (1, "Remark"), (1, "Remark"), (3, "Answer"))
THEIRS = chat("tea", (0, "Answer"), (1, "Answer"), (2, "Remark"), (3, "Answer"))
SHARED = chat("key", (0, "Remark"), (0, "Remark"), (2, "Answer"), (3, "Remark"))


def test_the_figures_are_those_counted_by_hand(cli):
    a = write_json("a.json", [OURS, SHARED, chat("only", (0, "Remark"))])
    b = write_json("b.json", [SHARED | {"id": 7}, THEIRS])
    outcome = cli("data", "agree", a, b, "--json", "--disagreements", "out.csv")
    found = json.loads(outcome.out)
    assert (found["link_f1"], found["labelled_f1"]) == (100 * 7 / 8, 100 * 6 / 8)
    distances = [1, 1, 2, 1, 1, 2, 1, 1], [1, 1, 1, 1, 1, 2, 1, 1]
    assert found["parent_kappa"] == pytest.approx(cohen_kappa_score(*distances))
    labels = list("ARARRAR"), list("AAARRAR")
    assert found["relation_kappa"] == pytest.approx(cohen_kappa_score(*labels))
    [pair] = found["pairs"]
    assert (pair["dialogues"], pair["left_out"]) == (2, [1, 0])
    assert pair["confusions"] == [{"relations": ["Answer", "Remark"], "links": 1}]
    rows = csv.DictReader(Path("out.csv").read_text("utf-8").splitlines())
    assert [(row["text"], row["differs_in"], row["a_parent"], row["b_parent"]) for row in rows] == [
        ("'=tea 2", "relation", "1", "1"),
        ("'=tea 3", "parent", "1", "2"),
    ]
    assert "Mean" in cli("data", "agree", a, b, write_json("c.json", [OURS])).out
    assert "b.json" in cli("show", a, b, "--format=svg").out


def test_a_sorted_workbook_with_a_typo_agrees_with_its_source():
    frame = pandas.read_csv(FIRST)
    frame.sort_values("text").to_excel("sorted.xlsx", index=False)
    frame.assign(text=frame.text.where(frame.id != 1, "corrected")).to_parquet("typo.parquet")
    for other in ("sorted.xlsx", "typo.parquet"):
        found = benchmark.agree(FIRST, other)
        assert (found["labelled_f1"], found["parent_kappa"], found.disagreements) == (100, 1, [])
        assert found["pairs"][0]["left_out"] == [0, 0]
    second = FIRST.with_name("second.csv")
    kappas = (benchmark.agree(file, second)["parent_kappa"] for file in (FIRST, "sorted.xlsx"))
    assert next(kappas) == pytest.approx(next(kappas))


def test_what_cannot_be_compared(cli):
    a, other = write_json("a.json", [OURS]), write_json("b.json", [SHARED | {"id": "tea"}])
    assert "share no dialogue" in cli("data", "agree", a, other).err
    assert "two annotations or more" in cli("data", "agree", a).err
    assert "has no links" in cli("data", "agree", a, write_json("c.json", [chat("tea")])).err
    assert "would be overwritten" in cli("data", "agree", a, a, "--disagreements", a).err


@pytest.mark.parametrize("seed", range(5))
def test_the_kappa_of_a_resample_is_scikit_learns(seed):
    rng = random.Random(seed)
    first, second = (rng.choices(range(4), [5, 3, 1, 1], k=40) for _ in "ab")
    agreed = sum(a == b for a, b in zip(first, second, strict=True))
    sums = np.array([agreed, *(side.count(n) for side in (first, second) for n in range(4))])
    assert kappa_of_sums(sums) == pytest.approx(cohen_kappa_score(first, second))
