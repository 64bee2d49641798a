"""The shared task's files, with their oddities."""

import csv
import gzip
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from benchmark import Argument, BenchmarkError, Document, Sentence, Token
from benchmark.data.reading import Source, read_source
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import registered_corpora
from benchmark.tasks.disrpt.base import is_masked
from benchmark.tasks.disrpt.formats.relation_files import read_pairs
from benchmark.tasks.disrpt.formats.token_files import read_documents
from tests.tasks.disrpt.files import line, rels, row, tok, write


def documents(*lines, name="x.conllu"):
    return read_documents(Source(name, "\n".join(lines)))


def test_a_tok_file():
    first, second = documents(tok(a="^It rained ^so we left", b="(As +if dry"), name="x.tok")
    assert (first.id, first.words, first.starts) == (
        "a",
        ["It", "rained", "so", "we", "left"],
        (0, 2),
    )
    assert second.connectives == ((0, 2),)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("# newdoc", "\ufeff# newdoc").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.strip().encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: f"```conllu\n{text}```".encode(),
        lambda text: text.replace("\n", "\t\t\n").encode(),
        lambda text: text.replace("\t_\n", "\n").encode(),
        lambda text: text.replace("\t_" * 7, "").encode(),
        lambda text: text.replace("newdoc id", "newdoc_id").encode(),
        lambda text: text.replace("BeginSeg=Yes", "BeginSeg=Yes|BeginSeg=Yes").encode(),
        lambda text: text.replace("BeginSeg=Yes", "SpaceAfter=No|Seg=B-seg").encode(),
        lambda text: (
            text.replace("Seg=B-Conn", "Conn=B-conn").replace("\t_\n", "\tConn=O\n").encode()
        ),
        lambda text: text.replace("2\trained", "2rained").encode(),
        lambda text: text.replace(
            "4\twe", line("4-5", "weleft", "Seg=B-Conn") + "\n4\twe"
        ).encode(),
        lambda text: text.replace("4\twe", line("3.1", "it", "BeginSeg=Yes") + "\n4\twe").encode(),
    ],
)
def test_these_read_as_the_clean_file(saved):
    text = tok(a="^It rained ^so we left", b="(As +if dry")
    Path("x.tok").write_bytes(saved(text))
    assert read_documents(read_source(Path("x.tok"))) == documents(text, name="x.tok")


def test_odd_forms_stay_as_they_are():
    forms = ["#1", "two words", "\ufeffa", '"', "a\u2028b", "a\x85b", "\xa0"]
    [document] = documents(*(line(number, form) for number, form in enumerate(forms, 1)))
    assert document.words == forms


def test_without_markers_blank_lines_divide_documents_in_tok_and_sentences_in_conllu():
    lines = [line(1, "a"), "", line(1, "b")]
    assert len(documents(*lines, name="x.tok")) == 2
    assert [len(document.sentences) for document in documents(*lines)] == [2]


def test_heads_count_through_the_document_and_are_unknown_if_one_points_outside():
    [document] = documents(
        *["# speaker = ana", line(1, "a", head=0), ""],
        *[line(1, "b", head=2), line(2, "c", head=0), ""],
        *[line(1, "d", head=2), line(2, "e", head=14)],
    )
    assert [token.head for token in document.tokens] == [None, 2, None, None, None]
    assert document.sentences == (Sentence(0, 1, "ana"), Sentence(1, 3), Sentence(3, 5))


def test_lemmas_that_stand_for_the_form():
    [document] = documents(line(1, "Tea"), line(2, "Pot").replace("_", "*LOWER*", 1))
    assert [token.lemma for token in document.tokens] == ["Tea", "pot"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "x.conllu has no tokens"),
        (line(1, "a") + "\n2 b _ _ _ _ _ _ _ _", "x.conllu, line 2: expected 10 columns"),
        ("1\ta\t_\t_\t_", "line 1: expected 10 columns divided by tabs, found 5"),
        (line("one", "a"), "line 1: a token's line begins with its number"),
        (line(1, "a", "Seg=B-Sag"), "line 1: 'Seg=B-Sag' is no label. Use one of BeginSeg=Yes"),
    ],
)
def test_a_bad_token_file_is_explained(text, message):
    with pytest.raises(BenchmarkError, match=message):
        documents(text)


def test_plain_tasks_show_only_forms_even_from_a_treebank():
    path = write(
        "x.conllu", "# speaker = ana\n" + line(1, "Go", "BeginSeg=Yes|Seg=B-Conn", "VERB", 0)
    )
    plain = Document("document 1", [Token("Go")])
    assert get_task("segmentation-plain").read_gold(path) == [replace(plain, starts=[0])]
    assert get_task("connectives-plain").read_gold(path) == [replace(plain, connectives=[(0, 1)])]


def test_rows_keep_their_place_through_repeats_and_alternating_documents():
    text = rels(row("a"), row("b", direction="_"), row("a", label="Cause"))
    first, second = read_pairs(Source("x.rels", text))
    assert [(pair.row, pair.label) for pair in first.pairs] == [(0, "cause"), (2, "Cause")]
    assert (second.pairs[0].direction, "SECRET" in repr(first)) == ("", False)


def test_fifteen_columns_read_as_twelve():
    def widened(line):
        cells, is_header = line.split("\t"), line.startswith("doc")
        raw, kind = (["u1_raw", "u2_raw"], ["rel_type"]) if is_header else (["x", "y"], ["none"])
        return "\t".join(cells[:5] + raw + cells[5:10] + kind + cells[10:])

    wide = "\r\n".join(map(widened, rels(row()).splitlines()))
    assert read_pairs(Source("x", wide)) == read_pairs(Source("x", rels(row())))


def test_a_quote_is_text_unless_the_whole_cell_is_escaped():
    text = rels(row(texts=('" rain', '" mud "')), row(texts=('"a "" b """', "c")))
    [document] = read_pairs(Source("x", text))
    found = [unit.text for pair in document.pairs for unit in (pair.first, pair.second)]
    assert found == ['" rain', '" mud "', 'a " b "', "c"]


def test_a_spreadsheets_quotes_and_decomposed_accents_change_nothing():
    clean = rels(row("café"), row("café", label="é"))
    quoted = re.sub(r"[^\t\n]+", r'"\g<0>"', clean.replace("é", "e\u0301", 2))
    assert read_pairs(Source("x", quoted)) == read_pairs(Source("x", clean))


def test_texts_are_rebuilt_from_offsets():
    text = rels(row(first="4,1-2,2", second="3"), row(first="_"))
    [document] = read_pairs(Source("x", text), documents(tok(d="w x y z")))
    assert document.pairs[0].first == Argument("w x <*> z", (0, 1, 3))
    assert document.pairs[1].first == Argument("")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (row(), "not a .rels file"),
        (rels(), "has no row"),
        (rels(row(), "d\t1"), "line 3: expected 12 columns"),
        (rels(row(first="3-Jan")), "line 2: '3-Jan' names no unit"),
        (rels(row(first="1-999999999")), "names no unit of up to 100,000 tokens"),
        (rels(row(direction="up")), "line 2: the direction is 'up'"),
        (rels(row(second="2-3")), "unit 2 ends at token 3, but d has only 2"),
        (rels(row("e")), "has no `# newdoc id = e`"),
    ],
)
def test_a_bad_relation_file_is_explained(text, message):
    with pytest.raises(BenchmarkError, match=re.escape(message)):
        read_pairs(Source("x.rels", text), documents(tok(d="a b")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("___ _ ____ del __", True),
        ("fill in ___ and _ and __ on the form by noon and sign it", False),
        ("_", False),
    ],
)
def test_masking_is_told_by_proportion(text, expected):
    assert is_masked(documents(tok(d=text))[0]) is expected
    assert is_masked(read_pairs(Source("x", rels(row(texts=(text, "_")))))[0]) is expected


def mirror():
    folder = Path(os.environ["DISCOURSE_BENCH_MIRROR"])
    if not (folder / "files.tsv").is_file():
        pytest.skip("the mirror is not a folder with a list of files")
    return folder


@pytest.mark.corpora
def test_the_manifest_pins_the_files_that_the_mirror_lists():
    with (mirror() / "files.tsv").open(newline="") as file:
        listed = {"/".join(row[:3]): row for row in csv.reader(file, delimiter="\t")}
    corpora = [
        corpus
        for corpus in registered_corpora().values()
        if "relations" in corpus.tasks and corpus.files
    ]
    assert (len(corpora), sum(corpus.is_masked for corpus in corpora)) == (18, 5)
    for file in (file for corpus in corpora for file in corpus.files):
        assert (file.sha256 or file.git_blob) in listed[file.location][4:6]


@pytest.mark.slow
@pytest.mark.corpora
def test_every_file_in_the_mirror_reads_whole():
    paths = sorted(path for path in (mirror() / "disrpt").rglob("*.tok"))
    read, masked = set(), set()
    for path in paths:
        text, plain = path.read_text("utf-8"), read_documents(read_source(path))
        read.add(path)
        assert sum(len(document.tokens) for document in plain) == len(
            re.findall(r"(?m)^\d+\t", text)
        )
        marks = len(re.findall(r"(?m)^\d+\t.*(BeginSeg=Yes|=B-)", text))
        assert (
            sum(len(document.starts) + len(document.connectives) for document in plain) == marks > 0
        )
        masked |= {path.parent.name for document in plain if is_masked(document)}
        if (treebank := path.with_suffix(".conllu")).exists():
            parsed = read_documents(read_source(treebank))
            assert {d.id: (len(d.tokens), d.starts, d.connectives) for d in parsed} == {
                d.id: (len(d.tokens), d.starts, d.connectives) for d in plain
            }
            source = read_source(path.with_suffix(".rels"))
            rows = len([line for line in source.text.split("\n") if line.strip()]) - 1
            for tokens in (parsed, None):
                assert sum(len(document.pairs) for document in read_pairs(source, tokens)) == rows
            read |= {treebank, path.with_suffix(".rels")}
    assert read == {path for path in (mirror() / "disrpt").rglob("*") if path.is_file()}
    assert masked == {"eng.rst.gum", "zho.pdtb.cdtb"}
