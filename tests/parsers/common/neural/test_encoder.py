import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel

from benchmark import BenchmarkError, Unit
from parsers.common.neural.batching import length_buckets
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import RowColumnLSTM
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.common.neural.tokenization import Tokens

PAIRS = [("who has the map?", "me"), ("ok", "see you at the station then"), ("a b c", "d e f g")]


@pytest.fixture(scope="module")
def encoder(make_context):
    return Encoder.pretrained(make_context().encoder).eval()


@given(st.lists(st.integers(1, 100), max_size=80), st.sampled_from([0, 0.06, 0.25]))
def test_buckets_hold_everything_once_with_little_padding(lengths, max_padding):
    buckets = length_buckets(lengths, max_padding, budget=300)
    assert sorted(index for bucket in buckets for index in bucket) == list(range(len(lengths)))
    for bucket in buckets:
        padded = len(bucket) * max(lengths[index] for index in bucket)
        assert padded <= 300
        assert padded - sum(lengths[index] for index in bucket) <= max_padding * padded


def test_equal_lengths_share_a_bucket():
    assert length_buckets([5, 50, 5, 49], 0.06, 300) == [[1, 3], [0, 2]]


def test_states_equal_the_librarys_own(encoder):
    tokenizer = encoder.tokenizer
    sequences = [tokenizer.pair(*tokenizer.split(pair, 99)) for pair in PAIRS]
    firsts, everything = encoder.first_states(sequences), encoder.token_states(sequences)
    for pair, first, states in zip(PAIRS, firsts, everything, strict=True):
        inputs = tokenizer.pretrained(*pair, return_tensors="pt")
        expected = encoder.transformer(**inputs).last_hidden_state[0]
        torch.testing.assert_close(states, expected, atol=1e-5, rtol=0)
        torch.testing.assert_close(first, expected[0], atol=1e-5, rtol=0)


def test_a_special_token_in_the_text_stays_text(encoder):
    [ids] = encoder.tokenizer.split(["[SEP]"], 99)
    assert encoder.tokenizer.pretrained.sep_token_id not in ids


@given(st.lists(st.text("ab :,.\né", max_size=12), max_size=4))
def test_remembered_tokens_are_the_same_tokens(encoder, texts):
    plain = encoder.tokenizer.split(texts, 6)
    with encoder.tokenizer.remembering():
        assert encoder.tokenizer.split(texts, 6) == encoder.tokenizer.split(texts, 6) == plain


def test_a_folder_that_is_no_encoder(tmp_path):
    with pytest.raises(BenchmarkError, match="cannot be loaded"):
        Encoder.pretrained(str(tmp_path))


def test_rows_and_columns_equal_plain_loops():
    torch.manual_seed(0)
    arcs = [(e, h, m) for e, units in enumerate([4, 2]) for m in range(units + 1) for h in range(m)]
    vectors, layer = torch.randn(len(arcs), 5), RowColumnLSTM(5, 3)
    expected = torch.zeros(len(arcs), 6)
    for lstm, axis in ((layer.rows, 1), (layer.columns, 2)):
        for line in {(arc[0], arc[axis]) for arc in arcs}:
            members = [index for index, arc in enumerate(arcs) if (arc[0], arc[axis]) == line]
            expected[members] += lstm(vectors[members])[0]
    torch.testing.assert_close(layer(vectors, arcs), expected)


def test_speakers_are_renamed_consistently():
    units = [Unit("tomas, bo?", "Mira"), Unit("yes mira", "Tomas"), Unit("tomato", "Bo")]
    renamed = [Unit("C, bo?", "B"), Unit("yes B", "C"), Unit("tomato", "D")]
    assert rename_speakers(units, LETTERS, None, mentions=True) == renamed
    drawn = rename_speakers(units, LETTERS, random.Random(1), mentions=False)
    assert len({unit.speaker for unit in drawn}) == 3
    assert [unit.text for unit in drawn] == [unit.text for unit in units]


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_packed_sequences_are_encoded_as_if_alone(encoder, architecture, attention):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(architecture, vocab_size=50, initializer_range=0.5, **sizes)
    torch.manual_seed(0)
    transformer = AutoModel.from_config(config, attn_implementation=attention)
    model = Encoder(transformer, encoder.tokenizer.pretrained).eval()
    lengths = (3, 200, 1, 40, 300, 7, 7)
    sequences = [Tokens(torch.randint(2, 50, (length,)).tolist()) for length in lengths]
    alone = [model.transformer(torch.tensor([tokens.ids]))[0][0] for tokens in sequences]
    torch.testing.assert_close(model.packed_states(sequences), torch.cat(alone), atol=1e-4, rtol=0)


@pytest.mark.parametrize("architecture", ["bert", "albert", "modernbert", "longformer"])
def test_an_encoder_with_fewer_layers_is_saved_and_loaded(encoder, architecture, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
    config = AutoConfig.for_model(architecture, intermediate_size=16, **sizes)
    saved = Encoder(AutoModel.from_config(config), encoder.tokenizer.pretrained).eval()
    saved.keep_layers(2)
    saved.save_architecture(tmp_path)
    loaded = Encoder.untrained(tmp_path).eval()
    loaded.load_state_dict(saved.state_dict())
    assert loaded.transformer.config.num_hidden_layers == 2
    sequences = [Tokens([5, 6, 7, 8])]
    torch.testing.assert_close(loaded.packed_states(sequences), saved.packed_states(sequences))
