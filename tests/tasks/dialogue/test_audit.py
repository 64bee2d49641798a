import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark import Dialogue, Unit
from benchmark.tasks.dialogue.audit import MIN_SHARED_UNITS, TextIndex, repeat_groups

texts = st.lists(st.sampled_from("abcd"), max_size=6)


def chat(words):
    return Dialogue(None, [Unit(word) for word in words])


@given(st.lists(texts, max_size=6), texts)
def test_the_index_agrees_with_comparing_every_pair(earlier, new):
    def is_near(old):
        shared = (Counter(old) & Counter(new)).total()
        return shared >= max(MIN_SHARED_UNITS, len(old) - 1, len(new) - 1)

    index = TextIndex()
    for position, words in enumerate(earlier):
        index.add(position, chat(words))
    same = earlier.index(new) if new in earlier else None
    near = next((position for position, old in enumerate(earlier) if is_near(old)), None)
    assert index.same(chat(f" {word.upper()}" for word in new)) == same
    assert index.similar(chat(new)) == (near if same is None else None)


def test_a_chain_of_near_repeats_is_one_group():
    assert repeat_groups(list(map(chat, ["abcd", "wxyz", "abce", "abcef", "wxyz"]))) == [
        0,
        1,
        0,
        0,
        1,
    ]


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        (
            "stac",
            {
                "repeats within the split": {"train": 60},
                "dialogues without a link": {"train": 33, "dev": 1, "test": 2},
                "backward links": {"test": 8},
                "units with several parents": {"test": 77},
                "pairs with two labels": {"test": 2},
                "repeated ids": {"test": 107},
            },
        ),
        (
            "molweni",
            {
                "repeats within the split": {"train": 9},
                "repeats from train": {"dev": 0, "test": 0},
                "near repeats from train": {"dev": 19, "test": 21},
                "self-links": {"train": 3},
                "stray labels": {"train": 1},
                "dialogues without an id": {"train": 8771},
                "other spellings of relations": {"test": 1},
            },
        ),
    ],
)
def test_the_known_flaws_are_found(cli, corpus, expected):
    findings = json.loads(cli("data", "audit", corpus, "--json").out)
    counts = {(finding["kind"], finding["split"]): finding["count"] for finding in findings}
    assert {kind: {s: counts[kind, s] for s in want} for kind, want in expected.items()} == expected


def test_the_table_has_a_column_for_each_split(cli):
    lines = cli("data", "audit", "sample-plans").out.splitlines()
    assert lines[0].split() == ["sample-plans", "train", "dev", "test"]
    assert lines[2].split() == ["dialogues", "28", "6", "10"]
