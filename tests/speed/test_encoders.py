"""Training and prediction of the pair encoder and of one-pass, on one sample of dialogues."""

import pytest
import torch

from benchmark import load_model
from parsers.common.neural.encoder import Encoder, supports_bfloat16

# The released recipe of Chi and Rudnicky, on STAC's training file.
CHUNK_PAIRS, PAIR_TOKENS, CHUNKS_PER_DIALOGUE = 210, 56, 1261 / 1086
CHANGES = {"structured": {"window": 8}, "one-pass": {}}
ROUNDS = {"structured": 1, "one-pass": 3}


def test_baseline(setup, measure, note):
    """The encoder's work for one chunk. Every chunk is padded to this size."""
    transformer = Encoder.pretrained(setup.context().encoder).transformer.to(setup.device).train()
    ids = torch.randint(5, 100, (CHUNK_PAIRS, PAIR_TOKENS), device=setup.device)
    autocast = supports_bfloat16(ids.device)

    def work():
        # Parts bound the memory of a CPU, and cost it no time.
        for part in ids.split(30 if setup.device == "cpu" else CHUNK_PAIRS):
            with torch.autocast(setup.device, torch.bfloat16, enabled=autocast):
                states = transformer(input_ids=part).last_hidden_state
            states[:, 0].float().square().mean().backward()

    seconds = measure(setup, "training", work, rounds=1 if setup.device == "cpu" else 10)
    note(setup, "baseline", seconds * CHUNKS_PER_DIALOGUE)
    assert all(weight.grad is not None for weight in transformer.parameters())


@pytest.mark.parametrize("name", CHANGES)
def test_training(setup, measure, note, name):
    """A whole epoch: tokenising, both passes and the optimiser's steps."""
    parser, dialogues, context = (
        setup.parser(name, **CHANGES[name]),
        setup.dialogues,
        setup.context(),
    )
    before = next(w for w in parser.encoder.parameters() if w.requires_grad).clone()

    def draw(rng):
        return [example for dialogue in dialogues for example in parser.prepare(dialogue, rng)]

    seconds = measure(setup, "training", lambda: parser.train(draw, [], context), ROUNDS[name])
    note(setup, f"train {name}", seconds / setup.size)
    assert not before.equal(next(w for w in parser.encoder.parameters() if w.requires_grad))


@pytest.mark.parametrize("name", CHANGES)
def test_prediction(setup, measure, note, name):
    parser, dialogues, found = setup.parser(name, **CHANGES[name]), setup.dialogues, []
    rounds = 2 * ROUNDS[name] - 1
    seconds = measure(setup, "prediction", lambda: found.append(parser.predict(dialogues)), rounds)
    note(setup, f"predict {name}", seconds / setup.size)
    assert len(found[-1]) == len(dialogues)


@pytest.mark.parametrize("batching", ["token_states", "packed_states"])
def test_bare_encoder(setup, measure, note, batching):
    """One-pass's own tokens, tokenised beforehand. The faster way to batch them counts."""
    parser, states = setup.parser("one-pass"), []
    examples = [
        example for dialogue in setup.dialogues for example in parser.prepare(dialogue, None)
    ]
    sequences = [example.sequences[0] for example in examples]

    @torch.no_grad()
    def work():
        states[:] = [getattr(parser.encoder, batching)(sequences)]

    note(setup, "encoder", measure(setup, "prediction", work, rounds=5) / setup.size)
    assert len(states[0]) in (len(sequences), sum(example.tokens for example in examples))


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_precision(small_setup, measure, note, precision):
    if small_setup.device != "cpu" or not torch.backends.mkldnn.is_available():
        pytest.skip("int8 needs a CPU with oneDNN")
    parser, dialogues = small_setup.parser("one-pass"), small_setup.dialogues
    parser.context.precision = precision
    parser.predict(dialogues[:1])
    seconds = measure(small_setup, "precision", lambda: parser.predict(dialogues), rounds=3)
    note(small_setup, f"{precision} one-pass", seconds / small_setup.size)
    assert parser.context.precision_used == precision


@pytest.mark.parametrize("name", ["bundled", "one-pass"])
def test_a_long_chat(small_setup, measure, note, name):
    chat, found = small_setup.joined(60 * small_setup.size), []
    parser = load_model().parser if name == "bundled" else small_setup.parser(name)
    seconds = measure(small_setup, "chat", lambda: found.append(parser.predict([chat])), rounds=3)
    note(small_setup, f"chat {name}", seconds)
    assert found[-1][0]
