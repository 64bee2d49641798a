"""The interface that every system implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from benchmark.context import Context


class Settings(BaseModel):
    """Subclass this with typed fields and defaults; profiles and `--set` override them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Card(BaseModel):
    """A few words on each point in which methods differ, for the leaderboard."""

    model_config = ConfigDict(frozen=True)

    paper: str = ""
    encoding: str = ""
    decoding: str = ""
    labels: str = ""
    features: str = ""
    #: A trivial system, which every table keeps in view.
    floor: bool = False


class Parser(ABC):
    """A system under test. Only `fit` and `predict` are required."""

    tasks: ClassVar[tuple[str, ...]] = ("dialogue",)
    card: ClassVar[Card] = Card()
    #: True: a run checks the encoder before it starts. False: results do not depend on the
    #: encoder. None: they may, and it is fetched only if `context.encoder` is read.
    uses_encoder: ClassVar[bool | None] = None
    #: True if the seed changes nothing, so that one run is enough. A subclass must say so again.
    deterministic: ClassVar[bool] = False
    #: False lets it run beside the GPU's jobs. A subclass must say so again.
    uses_gpu: ClassVar[bool] = True

    #: The defaults. Assign an instance of your own `Settings` subclass to declare settings.
    settings: Settings = Settings()
    context: Context

    def __init__(self, **settings: Any) -> None:
        self.settings = self.resolve_settings(settings)
        self.context = Context()

    @classmethod
    def resolve_settings(cls, overrides: dict[str, Any]) -> Settings:
        """The class's defaults with `overrides` validated and applied."""
        return type(cls.settings).model_validate({**cls.settings.model_dump(), **overrides})

    @classmethod
    def obstacle(cls, task: str, settings: Settings) -> str | None:
        """Why it cannot do one of its `tasks` with these settings, and the cure; usually None."""
        return None

    @abstractmethod
    def fit(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        """Learn from `train`; make every choice on `dev`."""

    @abstractmethod
    def predict(self, dialogues: Sequence[Any]) -> Sequence[Any]:
        """One answer per example, in order: for a dialogue, its links."""

    def save(self, folder: Path) -> None:
        """Write the trained model into `folder`. With `load`, it spares retraining."""
        raise NotImplementedError(f"{type(self).__name__} cannot be saved")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        raise NotImplementedError(f"{cls.__name__} cannot be loaded")

    def parameter_count(self) -> int | None:
        """How many learned numbers the trained model holds, if known."""
        return None
