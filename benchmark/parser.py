"""The interface that every system implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from benchmark.context import Context
from benchmark.secret_settings import masked, unmasked


class Settings(BaseModel):
    """A parser's settings. Profiles, `--set` and `run(settings=...)` override their defaults.

    A field with `Field(exclude=True)` is one that changes no result, such as a number of threads.
    It stays out of records, and makes no variant. So does a secret: a `SecretStr`, or a text that
    is named like a key, a token or a password.

    Example:
        >>> class Options(Settings):
        ...     window: int = 4
        >>> class Mine(Parser):
        ...     settings = Options()
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    #: Names that stored models and profiles may hold, and that no longer mean anything.
    retired_settings: ClassVar[tuple[str, ...]] = ()
    #: The settings whose text may be published. Of the others, pages show numbers, booleans,
    #: choices and plain words, and for any other text a digest.
    public_settings: ClassVar[tuple[str, ...]] = ()

    def without_secrets(self) -> dict[str, Any]:
        """Return the settings as JSON values for `save`. The parser's class accepts them back."""
        return dict(masked(self))


class Card(BaseModel):
    """A short description of a parser's method, for the leaderboard."""

    model_config = ConfigDict(frozen=True)

    paper: str = ""
    encoding: str = ""
    decoding: str = ""
    labels: str = ""
    features: str = ""
    #: True for a trivial baseline. Tables mark it, and mark the scores below it.
    floor: bool = False
    #: The settings that say which system it is, such as a prompted model's name. Another value
    #: of these makes a row that is ranked, and not a variant.
    named_by: tuple[str, ...] = ()


class Parser(ABC):
    """A system under test. Only `fit` and `predict` are required.

    Example:
        >>> class Chain(Parser):
        ...     def fit(self, train, dev, context):
        ...         self.relation = context.labels[0]
        ...
        ...     def predict(self, dialogues):
        ...         sizes = [len(dialogue.units) for dialogue in dialogues]
        ...         return [[Link(i - 1, i, self.relation) for i in range(1, n)] for n in sizes]
    """

    tasks: ClassVar[tuple[str, ...]] = ("dialogue",)
    card: ClassVar[Card] = Card()
    #: True: a run checks the encoder before it starts. False: results do not depend on the
    #: encoder. None: they may, and it is fetched only if `context.encoder` is read.
    uses_encoder: ClassVar[bool | None] = None
    #: True if the seed changes nothing, so that one run is enough. Subclasses do not inherit it.
    deterministic: ClassVar[bool] = False
    #: False lets the parser run on the CPU, beside the GPU's jobs. Subclasses do not inherit it.
    uses_gpu: ClassVar[bool] = True
    #: False if `fit` learns nothing, as with a prompted model. It then answers each test split
    #: once, with one seed, and does not predict dev. A subclass that trains must say so.
    trains: ClassVar[bool] = True

    #: Whether the saved model holds words of the training corpus, for the model's card. None means
    #: unknown. A parser can set it in `fit`.
    holds_words: bool | None = None

    #: The defaults. Assign an instance of your own `Settings` subclass to declare settings.
    settings: Settings = Settings()
    context: Context

    def __init__(self, **settings: Any) -> None:
        self.settings = self.resolve_settings(settings)
        self.context = Context()

    @classmethod
    def resolve_settings(cls, overrides: dict[str, Any]) -> Settings:
        """Validate `overrides` and apply them to the defaults. Masked secrets keep the default."""
        defaults = cls.settings.model_dump()
        given = {k: v for k, v in overrides.items() if k not in cls.settings.retired_settings}
        return type(cls.settings).model_validate(defaults | unmasked(given, defaults))

    @classmethod
    def obstacle(cls, task: str, settings: Settings) -> str | None:
        """Return None if the parser can do `task` with `settings`, or else say what to change."""
        return None

    @classmethod
    def reuse_key(cls, settings: Settings) -> str:
        """Return what else the answers depend on, such as a server's address. It is not stored."""
        return ""

    @abstractmethod
    def fit(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        """Train the model. It never gets test data.

        Args:
            train: The examples to learn from, with their gold answers.
            dev: The examples to make every choice on, by `context.score(dev, predictions)`.
            context: The seed, the device, the encoder, and a folder for checkpoints.
        """

    @abstractmethod
    def predict(self, dialogues: Sequence[Any]) -> Sequence[Any]:
        """Return one answer for each example, in their order.

        Args:
            dialogues: The examples of the task, without their gold answers.

        Returns:
            For a dialogue, a list of `Link`s, which may be empty. A unit may have several parents,
            and one without any hangs from the root. docs/disrpt.md has the other tasks' answers.
        """

    def save(self, folder: Path) -> None:
        """Write the trained model into `folder`, which exists. It is optional, as is `load`."""
        raise NotImplementedError(f"{type(self).__name__} cannot be saved")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Return the parser that `save` wrote into `folder`. It may run in another process."""
        raise NotImplementedError(f"{cls.__name__} cannot be loaded")

    def start_from(self, folder: Path) -> None:
        """Make the next `fit` go on from the model that `save` wrote into `folder`.

        It is optional, and `--init` needs it. The new corpus may have labels that the model lacks.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot be fine-tuned")

    def estimate(
        self, train: Sequence[Any], examples: Sequence[Any], context: Context
    ) -> dict[str, int]:
        """Return what answering `examples` would cost, such as {"calls": 111}, for `--dry-run`.

        It is optional, is called without `fit`, and must itself cost nothing.
        """
        return {}

    def parameter_count(self) -> int | None:
        """Return the number of learned parameters, for the leaderboard, or None if unknown."""
        return None
