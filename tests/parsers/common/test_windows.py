from hypothesis import given
from hypothesis import strategies as st

from parsers.common.windows import Window, split_windows


@given(
    st.lists(st.integers(1, 12), max_size=60),
    st.integers(1, 10),
    st.integers(0, 12),
    st.integers(12, 80),
)
def test_every_unit_is_answered_once_within_the_bounds(sizes, max_units, overlap, max_tokens):
    windows = split_windows(sizes, max_units, overlap, max_tokens)
    assert [unit for window in windows for unit in window.dependents] == list(range(len(sizes)))
    for window in windows:
        assert len(window) <= max_units
        assert sum(sizes[window.start : window.stop]) <= max_tokens
        assert 0 <= window.first - window.start <= overlap


def test_windows_overlap():
    assert split_windows([1] * 9, 5, 2) == [Window(0, 0, 5), Window(3, 5, 8), Window(6, 8, 9)]
