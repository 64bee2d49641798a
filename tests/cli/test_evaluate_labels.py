"""`evaluate` on data whose labels are not the model's."""

import json
from pathlib import Path

import pytest

import benchmark
from tests.helpers import write_json


@pytest.mark.slow
def test_no_las_without_a_label_in_common_until_they_are_mapped(cli):
    model = benchmark.train("previous", "sample-plans", "model", profile="sample")
    [link] = model.parse([("Ana", "tea?"), ("Bo", "yes")]).links
    Path("mine.csv").write_text("speaker,text,head,relation\nAna,tea?,,\nBo,yes,0,answer\n")
    command = ["evaluate", "mine.csv", "--model", "model"]
    printed = cli(*command).out
    assert ("LAS" in printed, "Rooted UAS" in printed) == (False, True)
    assert "none of those in mine.csv (answer)" in printed
    model_scores = json.loads(cli(*command, "--json").out)["systems"]["model"]
    assert (model_scores["scores"], list(model_scores["strict"])) == (
        {"rooted_uas": 100, "strict_uas": 100},
        ["uas"],
    )
    labels = write_json("labels.json", {"answer": link.relation})
    mapped = json.loads(cli(*command, "--json", "--label-map", labels).out)
    assert mapped["systems"]["model"]["scores"]["strict_las"] == 100
