import itertools
import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark import Link, Unit
from benchmark.data.threads import thread_numbers
from parsers.threads.decoding import likeliest_links, likeliest_threads
from parsers.threads.features import COLUMNS, Chat, Pace
from parsers.threads.history import MEMORY, WINDOW, Events
from parsers.threads.messages import NOBODY, MessageReader
from parsers.threads.passes import Candidates
from parsers.threads.second_pass import same_thread
from parsers.threads.words import Vocabulary

VOCABULARY = Vocabulary(dict.fromkeys(["help", "the", "disk", "a", "b", "c", "d", "e", "f"], 2.0))
UNITS = st.lists(
    st.builds(
        Unit,
        st.lists(st.sampled_from(["ana:", "@bo", "cy", "disk", "grub", "x?"])).map(" ".join),
        st.sampled_from(["ana", "bo", "cy", ""]),
        time=st.integers(0, 9000),
    ),
    min_size=2,
    max_size=90,
)


def chat_of(units):
    return Chat(MessageReader(VOCABULARY).read(units), VOCABULARY, is_paced=True)


@pytest.mark.parametrize(
    ("text", "addressee", "mentioned"),
    [
        ("ana: hi", "ana_", None),
        ("ANA,hi", "ana_", None),
        ("thanks @Mary Ann Lee!", "Mary Ann Lee", None),
        ("@Mary Ann Lee ask ana", "Mary Ann Lee", "ana_"),
        ("is that mary's?", None, "Mary Ann Lee"),
        ("barth: try this", "bartholomew", None),
        ("help: hello", "help", None),
        ("i need help", None, None),
        ("zed: not here yet", None, None),
    ],
)
def test_names_are_found_as_people_write_them(text, addressee, mentioned):
    speakers = ["ana_", "Mary Ann Lee", "bartholomew", "help"]
    found = chat_of(
        [*(Unit("hi", speaker) for speaker in speakers), Unit(text, "me"), Unit("", "zed")]
    )
    names = {NOBODY: None, **dict(enumerate(speakers))}
    assert names[found.messages.addressee[4]] == addressee
    assert names[found.messages.mentioned[4]] == mentioned


@given(st.lists(st.integers(-1, 2), min_size=1, max_size=30), st.integers(-1, 2))
def test_events_are_found_as_by_a_search(numbers, wanted):
    rows = np.arange(len(numbers))
    events = Events(np.array(numbers), rows, len(numbers))
    same_number = [row for row in rows if numbers[row] == wanted >= 0]
    for find, sign in ((events.since, 1), (events.until, -1)):
        gaps = [[sign * (row - position) for position in same_number] for row in rows]
        nearest = [min((gap for gap in row if gap > 0), default=MEMORY) for row in gaps]
        assert find(np.full(len(rows), wanted), rows).tolist() == nearest


@given(UNITS, st.data())
def test_the_first_pass_never_sees_a_later_message_and_blocks_do_not_matter(units, data):
    row = data.draw(st.integers(1, len(units) - 1))
    whole, past = chat_of(units), chat_of(units[: row + 1])
    np.testing.assert_allclose(whole.message_features[row], past.message_features[row], atol=1e-6)
    expected = past.pair_features(row, row + 1)[0, : row + 1]
    np.testing.assert_allclose(
        whole.pair_features(0, len(units))[row, : row + 1], expected, atol=1e-5
    )


@given(UNITS)
def test_shared_words_are_those_of_both_messages(units):
    chat = chat_of(units)
    words = [{value for value in row if value > 2} for row in chat.messages.tokens.tolist()]
    shared, _ = chat._shared_words(0, len(units))
    for row, distance in itertools.product(range(len(units)), range(1, WINDOW + 1)):
        both = words[row] & words[row - distance] if distance <= row else ()
        assert shared[row, distance] * 8 == sum(
            2 if value < VOCABULARY.size else 3 for value in both
        )


@given(st.integers(0, 99))
def test_the_chance_of_one_thread_is_that_of_all_forests(seed):
    size, rng = 5, np.random.default_rng(seed)
    chances, expected = np.zeros((2, size, len(COLUMNS)))
    for row in range(size):
        chances[row, : row + 1] = rng.dirichlet(np.ones(row + 1))
    for columns in itertools.product(*(range(row + 1) for row in range(size))):
        threads = thread_numbers(size, [Link(i - d, i, None) for i, d in enumerate(columns)])
        chance = math.prod(chances[row, column] for row, column in enumerate(columns))
        for earlier, row in itertools.combinations_with_replacement(range(size), 2):
            expected[row, row - earlier] += chance * (threads[row] == threads[earlier])
    np.testing.assert_allclose(same_thread(chances), expected, atol=1e-12)


def test_a_message_takes_the_likeliest_thread_rather_than_the_likeliest_link():
    chances = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0.4, 0.35, 0.25]])
    blocks = [(Candidates(0, np.tile(np.arange(4), (4, 1)), None), chances)]
    assert list(likeliest_links(blocks))[-1] == (3, 2, 0.4)
    assert list(likeliest_threads(blocks, {})) == [(1, 0, 1), (3, 1, 0.35)]
    assert list(likeliest_threads(blocks, {2: 0}))[1:] == [(2, 0, 1), (3, 2, 0.4)]


@given(st.lists(st.sampled_from([0, 0, 1, 2, 7, 90, 700, 9000]), min_size=1, max_size=60))
def test_the_usual_gap_is_the_median_of_the_latest(gaps):
    usual = Pace(np.cumsum([0.0, *gaps])).usual
    for row in range(len(gaps) + 1):
        latest = [gap for gap in gaps[:row] if gap][-24:]
        assert usual[row] == min(statistics.median_low(latest or [1]), 24 * 60)
