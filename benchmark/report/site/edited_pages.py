"""Pages carry a digest of their text, so that what a user has written into one is never lost."""

import logging
import re
from itertools import count
from pathlib import Path

from benchmark.files import digest_json

_SEAL = re.compile(r"<!-- digest [0-9a-f]{8} -->\n")

log = logging.getLogger(__name__)


def sealed(page: str) -> str:
    """The page with its digest as the last line."""
    return f"{page}<!-- digest {digest_json(page)[:8]} -->\n"


def has_digest(text: str) -> bool:
    """Whether a page was ever sealed."""
    return bool(_SEAL.search(text))


def is_intact(text: str) -> bool:
    """Whether a page is unchanged since `sealed` returned it."""
    return sealed(_SEAL.sub("", text)) == text


def keep_aside(page: Path, advice: str) -> None:
    """Rename an edited page, which is about to be replaced or removed."""
    names = (f"{page.stem}.edited{f'-{n}' if n > 1 else ''}{page.suffix}" for n in count(1))
    aside = next(path for path in map(page.with_name, names) if not path.exists())
    page.rename(aside)
    log.warning("%s may have been edited, so it is kept as %s. %s", page, aside.name, advice)
