import pytest
import torch
from torch import nn

from benchmark import BenchmarkError
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.int8 import Int8Linear, in_int8
from parsers.common.neural.tokenization import Tokens

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize("sign", [1, -1, None], ids=["positive", "negative", "mixed"])
def test_it_equals_the_exact_product_of_the_rounded_numbers(has_bias, sign):
    """Products would overflow where all numbers have the same sign."""
    weights, inputs = torch.randint(-63, 64, (5, 64)), torch.randint(-126, 127, (2, 3, 64))
    weights[:, 0], inputs[..., 0] = 63, 127
    if sign:
        weights, inputs = weights.abs() * sign, inputs.abs()
    linear = nn.Linear(64, 5, has_bias)
    linear.weight.data = weights * torch.rand(5, 1)
    exact = inputs * torch.rand(2, 3, 1)
    noisy = exact * (1 + (torch.rand(64) - 0.5) / 200 * (torch.arange(64) > 0))
    expected = linear(exact).detach()
    torch.testing.assert_close(Int8Linear(linear)(noisy), expected, rtol=1e-4, atol=0.05)


def test_a_token_is_rounded_alike_in_any_batch():
    layer = Int8Linear(linear := nn.Linear(32, 8))
    tokens = torch.randn(3, 32) * torch.tensor([[1.0], [1000.0], [0.0]])
    assert layer(tokens)[:1].equal(layer(tokens[:1]))
    assert layer(tokens)[2].equal(linear.bias)


def test_the_network_is_left_as_it_was_and_new_weights_are_rounded_anew():
    network, tokens = nn.Sequential(linear := nn.Linear(32, 8, bias=False)), torch.randn(4, 32)
    with in_int8([network], CPU):
        before, rounded = network(tokens), network[0]
    assert network[0] is linear
    assert 0 < (before - network(tokens)).abs().max() < 0.05
    with in_int8([network], CPU):
        assert network[0] is rounded
    network.load_state_dict({"0.weight": -linear.weight})
    with in_int8([network], CPU):
        torch.testing.assert_close(network(tokens), -before)


@torch.no_grad()
def test_an_encoder_equals_the_librarys_own_pass_through_the_rounded_layers(make_context):
    encoder = Encoder.pretrained(make_context().encoder).eval()
    sequences = [Tokens(torch.randint(5, 50, (length,)).tolist()) for length in (9, 2, 30)]
    exact = encoder.packed_states(sequences)
    with in_int8([encoder], CPU):
        alone = [encoder.transformer(torch.tensor([tokens.ids]))[0][0] for tokens in sequences]
        states, firsts = encoder.packed_states(sequences), encoder.first_states(sequences)
    rounding = (states - exact).abs().mean()
    assert (states - torch.cat(alone)).abs().mean() < rounding / 10
    assert (firsts - torch.stack([states[0] for states in alone])).abs().mean() < rounding / 10


def test_a_gpu_is_refused():
    with (
        pytest.raises(BenchmarkError, match="needs --device cpu"),
        in_int8([], torch.device("cuda")),
    ):
        pass
