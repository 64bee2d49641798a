"""The error that users see as one message, without a traceback."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class BenchmarkError(Exception):
    """Something that the user can put right. The message names the cause and the next step."""

    def __str__(self) -> str:
        return without_controls(super().__str__())


def without_controls(text: str) -> str:
    """Replace the characters that a terminal would act on. A file's name may hold them."""
    return _CONTROLS.sub("\ufffd", text)
