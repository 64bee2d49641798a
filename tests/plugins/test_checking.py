"""`parsers new` and `parsers check`."""

import re
import tempfile
from pathlib import Path

import pytest

from benchmark.plugins.checks.trial import checks_of
from tests.helpers import write_plugin

CHECKS = checks_of("dialogue")


@pytest.fixture(autouse=True)
def own_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def failed(outcome):
    return re.findall(r"^FAILED +(.*)$", outcome.out, re.MULTILINE)


@pytest.mark.slow
def test_a_new_plugin_keeps_the_contract_and_beats_the_floor(cli):
    reference = cli("parsers", "new", "my-parser").out.strip()
    assert reference == "my_parser.py:MyParser"
    outcome = cli("parsers", "check", reference)
    assert outcome.status == 0
    assert re.findall(r"^ok +(.*)$", outcome.out, re.MULTILINE) == ["import", *CHECKS]
    assert not list(Path().glob("*.log"))
    table = cli(
        "run", "--parser", reference, "--parser", "previous", "--corpus", "sample-plans"
    ).out
    assert table.index("| MyParser") < table.index("| previous")


@pytest.mark.parametrize(
    ("name", "reference"),
    [("BERTLinks", "bert_links.py:BERTLinks"), ("lab/gpt4_v2.py", "lab/gpt4_v2.py:Gpt4V2")],
)
def test_names_of_new_plugins(cli, name, reference):
    assert Path(cli("parsers", "new", name).out.strip()) == Path(reference)


@pytest.mark.parametrize("name", ["mine", "3d", "a.b", "none", "json", "parsers", "Link", "é", ""])
def test_a_name_that_would_do_harm_is_refused(cli, name):
    Path("mine.py").write_text("my work")
    assert cli("parsers", "new", name).status == 2
    assert [path.read_text() for path in Path().glob("*.py")] == ["my work"]


LONG = "any(len(d.units) > 100 for d in dialogues)"
CUT = "return [[Link(i - 1, i, 'x') for i in range(1, min(50, len(d.units)))] for d in dialogues]"
DICE = "import random; return [[Link(0, 1, str(random.Random().random()))][: len(d.units) - 1] for d in dialogues]"  # noqa: E501


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flaw", "checks", "explanation"),
    [
        ({"fit": "1 / 0"}, ["training"], "mine.py, line 15: 1 / 0"),
        ({"predict": "return [[]]"}, ["valid answers"], "answers for 1 dialogues"),
        ({"predict": "return None"}, ["valid answers"], "is None"),
        (
            {"predict": "return [[Link(-1, 0, 'x')] for d in dialogues]"},
            ["valid answers"],
            "links from the root are left out",
        ),
        ({"predict": "dialogues[0].units[1]"}, ["a one-unit dialogue"], "IndexError"),
        ({"predict": CUT}, ["a long dialogue"], "none after unit 49"),
        ({"predict": f"if {LONG}: import os; os.abort()"}, ["a long dialogue"], "ended early"),
        ({"predict": "dialogues[0].units[0].speaker[0]"}, ["no speakers"], 'every speaker is ""'),
        ({"predict": DICE}, ["load", "same seed, same result"], "context.seed"),
        ({"fit": "Mine.learned = 1", "predict": "self.learned"}, ["load"], "in a new process"),
    ],
)
def test_each_breach_is_found_and_explained(cli, flaw, checks, explanation):
    outcome = cli("parsers", "check", write_plugin(**flaw))
    assert (outcome.status, failed(outcome)) == (1, checks)
    assert explanation in outcome.out
    assert "most recent call" in Path(outcome.out.split()[-1]).read_text()
    assert all(name in outcome.out for name in CHECKS)


@pytest.mark.slow
def test_a_hang_is_a_finding(cli):
    plugin = write_plugin(predict=f"while {LONG}: __import__('time').sleep(1)")
    assert failed(cli("parsers", "check", plugin, "--timeout", 8)) == ["a long dialogue"]


def test_a_wrong_parameter_count_is_found(cli):
    plugin = write_plugin(fit="self.parameter_count = lambda: 1.5")
    assert "`parameter_count` returned 1.5" in cli("parsers", "check", plugin).out


@pytest.mark.slow
def test_saving_is_optional_but_not_by_halves(cli):
    plugin, file = write_plugin(), Path("mine.py")
    file.write_text(file.read_text().replace("def load", "def other"))
    assert "It has `save`, but no `load`" in cli("parsers", "check", plugin).out
    file.write_text(file.read_text().replace("def save", "def another"))
    outcome = cli("parsers", "check", plugin)
    assert outcome.status == 0
    assert re.findall(r"^skipped +(.*)$", outcome.out, re.MULTILINE) == ["save", "load"]
    file.write_text(file.read_text().replace("def predict", "def parse"))
    assert "Mine must define predict" in cli("parsers", "check", plugin).out
