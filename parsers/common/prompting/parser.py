"""The base class of parsers that prompt a model, and do not train."""

import importlib.util
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from benchmark import Card, Context, Settings
from parsers.common.prompting.chat import ChatModel, ChatSettings
from parsers.common.prompting.endpoint import URL_VARIABLE
from parsers.common.saving import SavedParser


class PromptedParser(SavedParser):
    """A subclass writes `answer`, and gets concurrency, the cache, retries, counts and estimates.

    Example:
        >>> class Mine(PromptedParser):
        ...     def answer(self, dialogue, model):
        ...         text = model.ask([{"role": "user", "content": my_prompt(dialogue)}])
        ...         return my_links(text)
    """

    card = Card(named_by=("model",))
    uses_encoder = False
    trains = False
    settings: ChatSettings = ChatSettings()

    @abstractmethod
    def answer(self, example: Any, model: ChatModel) -> Any:
        """Return one example's answer. It runs in a thread. In an estimate, replies are empty."""

    @classmethod
    def obstacle(cls, task: str, settings: Settings) -> str | None:
        assert isinstance(settings, ChatSettings)
        lacks = {
            f"the address of an OpenAI-compatible endpoint in {URL_VARIABLE}": not settings.address,
            "a model's name in its setting `model`": not settings.model,
            "the package openai (`pip install openai`)": not importlib.util.find_spec("openai"),
        }
        if needs := [what for what, is_lacking in lacks.items() if is_lacking]:
            return f"It needs {' and '.join(needs)}."
        if not settings.address.startswith(("http://", "https://")):
            return "The endpoint's address must begin with http:// or https://."
        return None

    @classmethod
    def reuse_key(cls, settings: Settings) -> str:
        assert isinstance(settings, ChatSettings)
        return settings.address

    def fit(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        """Override this to choose examples. It must not call the model, as `estimate` runs it."""

    def predict(self, dialogues: Sequence[Any]) -> list[Any]:
        model = ChatModel(self.settings, self.context.cache)
        answers = self._answer_all(dialogues, model)
        self.context.notes |= model.counts
        return answers

    def estimate(
        self, train: Sequence[Any], examples: Sequence[Any], context: Context
    ) -> dict[str, int]:
        self.fit(train, [], context)
        model = ChatModel(self.settings, context.cache, estimates=True)
        self._answer_all(examples, model)
        return {key: model.counts[key] for key in ("calls", "tokens", "cached_calls")}

    def parameter_count(self) -> Any:
        return None

    def _answer_all(self, examples: Sequence[Any], model: ChatModel) -> list[Any]:
        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            futures = [pool.submit(self.answer, example, model) for example in examples]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    self.context.progress("predicting", done, len(futures))
            finally:  # the calls under way still reach the cache, and no other begins
                model.stop("The run was stopped.")
                pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]
