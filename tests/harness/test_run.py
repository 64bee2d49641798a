"""`run` as users call it."""

import ast
import json
import shlex
from pathlib import Path

import pytest

import benchmark
from benchmark.cli.options import parse_settings
from benchmark.harness.config import RunConfig
from benchmark.harness.execution.progress import RunProgress
from benchmark.harness.planning.plan import plan_run
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import PROFILE_FOLDER, load_profile
from benchmark.report import terminal
from benchmark.results.store import find_records
from benchmark.tasks import get_task
from benchmark.tasks.splits import Datasets
from tests.helpers import own_records, write_plugin

PLANS, REPAIRS = "sample-plans", "sample-repairs"
BOTH = f"{PLANS}+{REPAIRS}"


@pytest.mark.slow
def test_without_corpora_a_run_falls_back_to_the_sample(cli):
    outcome = cli("run", "--parser", "previous")
    assert outcome.status == 0, outcome.err
    assert "Cannot get stac" in outcome.err
    assert "bundled sample" in outcome.err
    assert [path.name for path in Path("runs").iterdir()] == ["sample"]
    page = Path("runs/sample/LEADERBOARD.md").read_text(encoding="utf-8")
    titles = [line for line in page.splitlines() if line.startswith("#### ")]
    assert len(titles) == 4
    assert all("sample" in title for title in titles)
    assert "Published" not in page
    trial, published = outcome.out.split("From our leaderboard")
    assert all("sample profile" in text and "model-labelled" in text for text in (page, trial))
    assert "STAC → Molweni" in published
    assert published.endswith("Next: python -m benchmark run --all --profile cpu\n")


@pytest.mark.slow
def test_a_trial_ends_with_a_command_in_place_of_many_footnotes(cli, monkeypatch):
    paper = terminal.packaged_records("paper")
    monkeypatch.setattr(terminal, "packaged_records", lambda *chosen: paper)
    screen = cli("run", "--parser", "previous", "--profile", "sample").out
    assert "scorer is not known" not in screen
    command = screen.partition("All footnotes: python -m benchmark ")[2].splitlines()[0]
    assert "scorer is not known" in cli(*command.split()).out


@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_a_named_profile_never_falls_back(cli, profile):
    outcome = cli("run", "--parser", "previous", "--profile", profile)
    assert (outcome.status, Path("runs").exists()) == (2, False)


@pytest.mark.parametrize("option", ["--corpus", "--train", "--test"])
def test_a_named_corpus_never_falls_back(cli, option):
    outcome = cli("run", "--parser", "previous", option, "stac")
    assert (outcome.status, outcome.out) == (2, "")
    assert "data fetch stac" in outcome.err
    assert not Path("runs").exists()


def test_the_sample_stays_out_of_a_folder_of_real_results():
    Path("mine/records/cpu").mkdir(parents=True)
    config = RunConfig(parsers=["previous"], out=Path("mine"), may_fall_back=True)
    assert plan_run(config).out == Path("mine/sample")


@pytest.mark.slow
def test_fit_sees_no_test_data_and_predict_no_links(cli, sample):
    spy = write_plugin(
        fit="Path('fit.txt').write_text(repr([[d.id for d in split] for split in (train, dev)]))",
        predict="print([(d.id, len(d.links)) for d in dialogues], file=open('predict.txt', 'a'))",
    )
    assert cli("run", "--parser", spy, "--profile", "sample", "--corpus", PLANS).status == 0
    ids = {split: [d.id for d in dialogues] for split, dialogues in sample.items()}
    assert ast.literal_eval(Path("fit.txt").read_text()) == [ids["train"], ids["dev"]]
    predicted = list(map(ast.literal_eval, Path("predict.txt").read_text().splitlines()))
    assert predicted == [[(name, 0) for name in ids[split]] for split in ("dev", "test")]


@pytest.mark.slow
def test_a_plugin_needs_only_fit_and_predict(cli):
    Path("parsers.py").write_text(
        "from benchmark import Link, Parser\n"
        "class First(Parser):\n"
        "    def __init__(self): self.label = 'Comment'\n"
        "    def fit(self, train, dev, context): assert self.label in context.labels\n"
        "    def predict(self, dialogues): return [[Link(0, 1, self.label)] for _ in dialogues]\n"
    )
    outcome = cli("run", "--parser", "parsers.py:First", "--corpus", PLANS)
    assert outcome.status == 0, outcome.err
    assert "| First " in outcome.out


@pytest.mark.slow
def test_two_parser_files_may_have_helpers_of_one_name(cli):
    for name in ("One", "Two"):
        Path(name).mkdir()
        Path(name, "helper.py").write_text(f"OWNER = {name!r}")
        file = Path(write_plugin(name).partition(":")[0])
        check = f"import helper\nassert helper.OWNER == {name!r}\n"
        Path(name, "p.py").write_text(check + file.read_text())
    outcome = cli("run", "--parser", "One/p.py:One", "--parser", "Two/p.py:Two", "--corpus", PLANS)
    assert outcome.status == 0, outcome.err
    assert all(record.settings for record in own_records().values())


@pytest.mark.slow
def test_auto_gives_every_parser_the_gpu(cli, monkeypatch):
    monkeypatch.setattr("benchmark.runtime.devices._faults", lambda: {"cuda:0": "", "cuda:1": ""})
    parser = write_plugin(predict="assert self.context.device == 'cuda:0'")
    assert cli("run", "--parser", parser, "--corpus", PLANS).status == 0
    assert "finds only cuda:0, cuda:1" in cli("run", "--all", "--device", "cuda:2").err


@pytest.mark.slow
def test_a_run_on_dev_predicts_it_once(cli):
    plugin = write_plugin(predict="with open('calls.txt', 'a') as file: print(1, file=file)")
    assert cli("run", "--parser", plugin, "--corpus", PLANS, "--dev-only").status == 0
    assert Path("calls.txt").read_text().split() == ["1"]


def test_submit_reads_each_split_once(cli, monkeypatch):
    task, loaded = get_task("dialogue"), []
    test = Datasets(task, {}).examples(PLANS, "test")
    Path("answers.json").write_text(task.format_predictions(test, [d.links for d in test]))
    load = type(task).load
    monkeypatch.setattr(type(task), "load", lambda *call: loaded.append(call[2]) or load(*call))
    monkeypatch.setattr("benchmark.api.submit.add_baselines", lambda jobs: None)
    assert cli("submit", "answers.json", "--name=x", "--train", PLANS, "--test", PLANS).status == 0
    assert sorted(loaded) == ["dev", "test", "train"]


@pytest.mark.slow
@pytest.mark.corpora
def test_dev_only_never_fetches_test(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("DISCOURSE_BENCH_CACHE", str(tmp_path / "fresh"))
    assert cli("run", "--parser", "previous", "--train", "stac", "--dev-only").status == 0
    assert [path.name for path in (tmp_path / "fresh").rglob("*.json")] == ["train.json"]
    [record] = find_records(Path("runs/quick")).values()
    assert (record.test, record.split, record.data["scored"].size) == ("stac", "dev", 20)
    assert record.scores == record.dev_scores


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cells"),
    [
        ({}, {PLANS: [PLANS, REPAIRS], REPAIRS: [PLANS, REPAIRS]}),
        ({"corpora": [PLANS, PLANS]}, {PLANS: [PLANS]}),
        ({"train": [REPAIRS]}, {REPAIRS: [PLANS, REPAIRS]}),
        ({"test": [PLANS]}, {PLANS: [PLANS], REPAIRS: [PLANS]}),
        ({"train": [f"{REPAIRS}+{PLANS}"], "test": [PLANS]}, {BOTH: [PLANS]}),
        ({"dev_only": True}, {PLANS: [PLANS], REPAIRS: [REPAIRS]}),
        ({"dev_only": True, "train": [PLANS], "test": [REPAIRS]}, {PLANS: [PLANS]}),
    ],
)
def test_which_cells_run(options, cells):
    jobs = plan_run(RunConfig(parsers=["previous"], profile="sample", **options)).jobs
    assert {job.experiment.train: [e.corpus for e in job.evaluations] for job in jobs} == cells
    assert all(job.train_data.size == 28 * len(job.experiment.train.split("+")) for job in jobs)


def test_a_dry_run_writes_nothing(cli):
    outcome = cli("run", "--all", "--profile", "sample", "--seed", 4, "--seed", 5, "--dry-run")
    jobs = [line.split() for line in outcome.out.splitlines() if line.endswith("train")]
    assert ["structured", REPAIRS, "5"] in [job[:3] for job in jobs]
    assert not Path("runs").exists()


def test_settings_come_from_the_class_then_the_profile_then_set():
    overrides = ["structured.epochs=9", "structured.lstm-size=32", "structured.speaker_letters=yes"]
    request = RunConfig(
        parsers=["structured"], profile="sample", settings=parse_settings(overrides)
    )
    experiment = plan_run(request).jobs[0].experiment
    assert [experiment.settings[key] for key in ("unit_tokens", "window", "epochs")] == [28, 6, 9]
    assert experiment.variant == {"epochs": 9, "speaker_letters": True}


@pytest.mark.slow
def test_a_records_command_repeats_it(cli):
    Path("small.toml").write_text(
        f'[tasks.dialogue]\ncorpora = ["{PLANS}"]\nencoder = "tiny"\ncaps = {{ test = 4 }}\n'
    )
    options = ["--profile", Path("small.toml").resolve(), "--set", "Mine.relation=my label"]
    cli("run", "--parser", Path(write_plugin()).resolve(), "--seed", 7, *options)
    [(path, record)] = own_records(Path("runs/small")).items()
    assert str(Path.cwd()) not in path.read_text()
    assert "0 to run, 1 reused" in cli(*shlex.split(record.command)[3:]).err
    predictions = path.with_name(record.predictions.file)
    scored = cli("score", f"{PLANS}:test", predictions, "--profile", "small.toml", "--json")
    assert (
        json.loads(scored.out).items() >= {**record.counts, "signature": record.signature}.items()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("", "--all, or --parser"),
        ("--parser structurd", "Did you mean 'structured'?"),
        ("--parser absent.py:Mine", "no file absent.py"),
        ("--parser mien.py:Mine", "Did you mean 'mine.py'?"),
        ("--parser mine.py", "as in mine.py:MyParser"),
        ("--parser mine.py:mine", "Did you mean 'Mine'?"),
        ("--parser mine.py:previous", "Two parsers are named previous"),
        ("--parser mine.py:Mine --set Mine.relatoin=x", "Did you mean 'relation'?"),
        ("--parser mine.py:Yours", "no subclass of benchmark.Parser named Yours"),
        ("--all --profile fast", "cpu, folds, paper, quick"),
        ("--all --corpus molwenni", "Did you mean 'molweni'?"),
        ("--all --task tagging", "dialogue, disrpt, relations"),
        ("--all --set epochs=2", "PARSER.KEY=VALUE"),
        ("--all --set structured.epoch=2", "Did you mean 'epochs'?"),
        ("--all --set structured.epochs=many", "epochs: Input should be a valid integer"),
        ("--parser previous --set ilp.window=2", "one of this run's"),
        ("--all --seed -1", "between 0 and"),
        ("--all --device gpu", "auto, cpu, mps, cuda"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(cli, arguments, hint):
    write_plugin()
    outcome = cli("run", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert hint in outcome.err
    assert len(outcome.err.splitlines()) == 1


@pytest.mark.parametrize("name", sorted(path.stem for path in PROFILE_FOLDER.glob("*.toml")))
def test_profiles_hold_valid_settings(name):
    for parser, values in load_profile(name).for_task("dialogue").parsers.items():
        resolved = find_parsers(parser)[0].load().resolve_settings(values).model_dump()
        assert values.items() <= resolved.items()


def test_a_cap_is_a_fixed_scattered_subset_in_corpus_order():
    def numbers(cap):
        examples = Datasets(get_task("dialogue"), {"train": cap}).examples(PLANS, "train")
        return [int(dialogue.id[-3:]) for dialogue in examples]

    assert set(numbers(5)) < set(numbers(10))
    assert numbers(10) == sorted(numbers(10)) != list(range(1, 11))
    assert numbers(999) == list(range(1, 29))


def test_time_left_counts_from_where_a_resumed_stage_began(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr("benchmark.harness.execution.progress.time.monotonic", lambda: now[0])
    with RunProgress(2) as progress:
        job = progress.follow("a job")
        job.report({"stage": "training", "done": 50, "total": 100})
        now[0] = 60.0
        job.report({"stage": "training", "done": 60, "total": 100})
    assert "[1/2] a job: training 60%, 0:04:00 left" in capsys.readouterr().err


def test_the_harness_imports_neither_torch_nor_the_parsers():
    imported = set()
    for path in Path(benchmark.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    assert "pydantic" in imported
    assert not imported & {"torch", "transformers", "parsers"}


@pytest.mark.slow
def test_no_speakers_hides_them_from_fit_and_predict_and_gets_its_own_row(cli):
    note = 'self.context.notes["speakers"] = any(u.speaker for d in {} for u in d.units)'
    fit = note.format("[*train, *dev]") + "\nassert all(d.links for d in train)"
    spy = write_plugin(fit=fit, predict=note.format("dialogues"))
    command = ["run", "--parser", spy, "--profile", "sample", "--corpus", PLANS]
    assert cli(*command).status == cli(*command, "--no-speakers").status == 0
    plain, hidden = sorted(own_records().values(), key=lambda record: len(record.variant))
    assert (plain.variant, hidden.variant) == ({}, {"no_speakers": True})
    assert plain.training.notes == plain.prediction.notes == {"speakers": True}
    assert hidden.training.notes == hidden.prediction.notes == {"speakers": False}
    assert hidden.signature == plain.signature
    assert "--no-speakers" in hidden.command
    assert "### Ablations" in Path("runs/sample/LEADERBOARD.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_file_that_a_plugin_leaves_open_is_written_out(cli):
    plugin = write_plugin(fit="Mine.diary = open('diary.txt', 'w'); Mine.diary.write('trained')")
    assert cli("run", "--parser", plugin, "--profile", "sample", "--corpus", PLANS).status == 0
    assert Path("diary.txt").read_text() == "trained"
