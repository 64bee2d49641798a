"""The viewer of dialogues and their links, which draws in the browser, and the page around it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from benchmark.data.threads import thread_numbers
from benchmark.data.types import Link
from benchmark.output.drawing import Drawing

_Graphs = Iterable[Iterable[Link]]


@dataclass
class Viewer:
    """The data that the page's script reads. Relations are numbered to keep the file small."""

    relations: dict[str | None, int] = field(default_factory=dict)
    #: The script parses a part only when a reader opens it.
    parts: dict[str, Any] = field(default_factory=dict)
    tables: list[dict[str, Any]] = field(default_factory=list)
    credits: set[str] = field(default_factory=set)

    def add_dialogues(self, dialogues: list[dict[str, Any]]) -> str:
        """Store entries that `dialogue` made, and return the name that tables know them by."""
        return self._part(dialogues)

    def add_table(self, key: str, title: str, dialogues: str, gold: str | None) -> None:
        """Add a table to choose from. `gold` is the name that `add_links` gave any gold links."""
        self.tables.append(
            {"key": key, "title": title, "dialogues": dialogues, "gold": gold, "parsers": []}
        )

    def add_parser(self, name: str, links: str, **facts: Any) -> None:
        """Add a parser to the last table. The script reads `colour`, `system` and `seed`."""
        self.tables[-1]["parsers"].append({"name": name, "links": links, **facts})

    def add_links(self, graphs: _Graphs, with_confidence: bool = False) -> str:
        """Store one graph for each dialogue, and return the name that tables know them by."""

        def entry(link: Link) -> list[Any]:
            relation = self.relations.setdefault(link.relation, len(self.relations))
            remark = "known" if link.known else link.confidence and f"{link.confidence:.2f}"
            if with_confidence and remark:
                return [link.head, link.dependent, relation, remark]
            return [link.head, link.dependent, relation]

        return self._part([list(map(entry, links)) for links in graphs])

    @property
    def index(self) -> dict[str, Any]:
        return {"relations": list(self.relations), "tables": self.tables}

    def _part(self, content: Any) -> str:
        self.parts[name := f"part-{len(self.parts)}"] = content
        return name


def dialogue(drawing: Drawing) -> dict[str, Any]:
    """A dialogue's text, and its units' threads if it has several. Context may have no thread."""
    threads = thread_numbers(len(drawing.units), drawing.links)
    numbers = {old: new for new, old in enumerate(sorted(set(threads[drawing.context :])))}
    shown = drawing.part or slice(None)
    return {
        "name": drawing.title,
        "first": drawing.indices.start,
        "context": drawing.context,
        "units": [(unit.speaker, unit.text) for unit in drawing.units[shown]],
        "threads": list(map(numbers.get, threads[shown])) if len(numbers) > 1 else [],
    }


def render_page(template: str, package: str = __name__, **values: Any) -> str:
    """Render a template from the package's `assets`. It may extend the viewer's templates."""
    loaders = [PackageLoader(name, "assets") for name in (package, __name__)]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values) + "\n"


def render_drawings(title: str, drawings: Sequence[Drawing]) -> str:
    """The web page that the `show` command writes."""
    viewer, is_compared = Viewer(), any(drawing.predicted is not None for drawing in drawings)
    entries = list(map(dialogue, drawings))
    links = viewer.add_links((drawing.links for drawing in drawings), with_confidence=True)
    viewer.add_table("file", title, viewer.add_dialogues(entries), links if is_compared else None)
    if is_compared:
        links = viewer.add_links(
            (drawing.predicted or () for drawing in drawings), with_confidence=True
        )
    viewer.tables[-1]["gold_name"], name = drawings[0].names
    viewer.add_parser(name if is_compared else "Links", links)
    return render_page("base.html", title=title, viewer=viewer)
