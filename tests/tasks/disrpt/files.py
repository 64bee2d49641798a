"""Small DISRPT files of our own."""

import shutil
from pathlib import Path

from tests.helpers import sample_folder

HEADER = (
    "doc unit1_toks unit2_toks unit1_txt unit2_txt s1_toks s2_toks unit1_sent unit2_sent "
    "dir orig_label label"
).replace(" ", "\t")
MARKS = {"^": "BeginSeg=Yes", "(": "Seg=B-Conn", "+": "Seg=I-Conn"}


def line(number, form, last="_", upos="_", head="_"):
    return "\t".join(map(str, [number, form, "_", upos, "_", "_", head, "_", "_", last]))


def tok(**documents):
    """From texts in which ^ begins a unit, ( a connective, and + continues one."""
    lines = []
    for name, text in documents.items():
        lines.append(f"# newdoc id = {name}")
        for number, word in enumerate(text.split(), 1):
            lines.append(line(number, word.lstrip("^(+"), MARKS.get(word[0], "_")))
        lines.append("")
    return "\n".join(lines) + "\n"


def row(doc="d", first="1", second="2", label="cause", direction="1>2", texts=("rain", "mud")):
    return "\t".join([doc, first, second, *texts, "1", "2", *texts, direction, "SECRET", label])


def rels(*rows):
    return "\n".join([HEADER, *rows]) + "\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


def own_corpus(name, source="sample-units", suffixes=("tok", "conllu", "rels"), skip=()):
    """A copy of a sample corpus, named as the shared task names its files."""
    Path(name).mkdir()
    for path in sample_folder(source).iterdir():
        if path.suffix[1:] in suffixes and path.stem not in skip:
            shutil.copyfile(path, Path(name, f"eng.rst.{name}_{path.name}"))
    return Path(name)


def mask(path):
    """Underscores for the forms of a token file."""
    cells = [line.split("\t") for line in path.read_text().split("\n")]
    lines = [[c[0], "_" * len(c[1]), *c[2:]] if len(c) > 1 else c for c in cells]
    path.write_text("\n".join(map("\t".join, lines)))
