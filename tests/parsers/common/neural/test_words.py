import gzip
import zipfile

import pytest
import torch

from benchmark import BenchmarkError, Context, Dialogue, Link, Unit
from parsers.common.neural import word_parser as words
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.word_vectors import encoder_vectors, read_glove
from parsers.deep_sequential.parser import DeepSequential
from parsers.self_aware.parser import SelfAware

CLEAN = "the 0.5 -1\ncafé 2 3e-1\nmap 4 5\n"
EXPECTED = {"café": [2, 0.3], "map": [4, 5]}
SAVED = {
    "clean": CLEAN.encode(),
    "byte order mark": CLEAN[11:].encode("utf-8-sig"),
    "CRLF, tabs and blank lines": CLEAN.replace("\n", " \r\n\r\n").replace(" ", "\t").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "word2vec": f"3 2\n{CLEAN}".encode(),
    "words with spaces": f"{CLEAN}. . . 1 1\n\u00a0 1 1\n".encode(),
    "a repeated word": f"{CLEAN}map 9 9".encode(),
}


def test_words_are_lower_case_with_placeholders():
    text = "See https://x.org/a?b=1, it's 3.50 for 2nd!"
    expected = ["see", "<url>", "it", "'", "s", "<number>", "for", "2nd", "!"]
    assert words.split_words(text) == expected


@pytest.mark.parametrize("kind", SAVED)
def test_a_glove_file_as_people_save_it(tmp_path, kind):
    (tmp_path / "glove").write_bytes(SAVED[kind])
    vectors, size = read_glove(tmp_path / "glove", {"café", "map", "absent"})
    assert size == 2
    torch.testing.assert_close(vectors, {w: torch.tensor(v).float() for w, v in EXPECTED.items()})


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (b"", "no vector for any word"),
        (b"the 1 2\nmap 1", "line 2 has too few numbers"),
        (b"the 1 2\nmap 1 nan", "line 2 has a value that is not a number"),
        (b"not word vectors", "line 1 has a value that is not a number"),
        # Without the time, every test worker gives this case the same name.
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be read"),
    ],
)
def test_a_bad_glove_file_is_named_with_its_line(tmp_path, content, hint):
    (tmp_path / "glove.txt").write_bytes(content)
    with pytest.raises(BenchmarkError, match=f"glove.txt.* {hint}"):
        read_glove(tmp_path / "glove.txt", {"map"})


def test_gloves_own_zip_is_to_be_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", CLEAN)
    with pytest.raises(BenchmarkError, match="Unpack it"):
        read_glove(tmp_path / "glove.zip", {"map"})


def test_the_encoders_vectors_keep_their_geometry(make_context):
    encoder = Encoder.pretrained(make_context().encoder)
    vectors, size = encoder_vectors(encoder, ["a", "b", "c", "qzxqzx", "茶"], size=10**6)
    assert (list(vectors), size) == (["a", "b", "c"], encoder.size)
    ids = torch.tensor(encoder.tokenizer.split(list(vectors), 1))[:, 0]
    original = torch.pdist(encoder.transformer.get_input_embeddings()(ids))
    reduced = torch.pdist(torch.stack(list(vectors.values())))
    torch.testing.assert_close(reduced / reduced[0], original / original[0])


@pytest.mark.parametrize("parser_class", [DeepSequential, SelfAware])
def test_glove_needs_no_encoder_and_a_saved_model_no_glove(tmp_path, monkeypatch, parser_class):
    monkeypatch.setattr(words, "COMMON_WORDS", 1)
    glove = tmp_path / "glove.txt"
    glove.write_text(CLEAN, encoding="utf-8")
    chats = [Dialogue("d", [Unit("ok ok map"), Unit("rare")], [Link(0, 1, "Comment")])]
    parser = parser_class(glove=glove, epochs=1)
    parser.fit(chats, [], Context())
    assert parser.vocabulary.words == ["<unknown>", "<boundary>", "ok", "map"]
    assert parser.vocabulary.vectors.tolist() == [[0, 0], [0, 0], [0, 0], [4, 5]]
    parser.save(tmp_path / "model")
    glove.unlink()
    assert parser_class.load(tmp_path / "model").predict(chats) == parser.predict(chats)
