"""Calls to a chat model: cached, retried and counted."""

import hashlib
import json
import os
import threading
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr

from benchmark import BenchmarkError, Settings
from parsers.common.prompting.cache import AnswerCache, Reply
from parsers.common.prompting.endpoint import URL_VARIABLE, Endpoint, Messages, token_estimate


class ChatSettings(Settings):
    """Which model to call, and how."""

    model: str = Field("", description="the model's name at the endpoint")
    base_url: SecretStr | None = Field(None, exclude=True, description=f"default: {URL_VARIABLE}")
    temperature: float = Field(0, ge=0)
    options: dict[str, Any] = Field({}, description="more fields of a request; null removes one")
    concurrency: int = Field(8, ge=1, exclude=True, description="the most calls at a time")
    retries: int = Field(
        10, ge=0, exclude=True, description="retries of each call, with growing pauses"
    )
    timeout: float = Field(600, gt=0, exclude=True, description="seconds to wait for an answer")

    @property
    def address(self) -> str:
        """The endpoint's address, or "" if none is configured: there is no default host."""
        given = self.base_url and self.base_url.get_secret_value()
        return (given or os.environ.get(URL_VARIABLE, "")).strip().rstrip("/")


class ChatModel:
    """A chat model whose `ask` may be called from many threads.

    Attributes:
        counts: What the distinct requests cost, cached ones included, for a record's notes. When
            it only estimates: what those that are not in the cache would cost.
    """

    def __init__(self, settings: ChatSettings, cache: Path | None, estimates: bool = False) -> None:
        self.settings, self._cache, self._estimates = settings, AnswerCache(cache), estimates
        self.counts = Counter({"calls": 0, "cached_calls": 0, "tokens": 0})
        self._endpoint = Endpoint(
            settings.address,
            settings.model,
            settings.retries,
            settings.timeout,
            settings.concurrency,
        )
        self._answers: dict[str, str] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._mutex, self._failure = threading.Lock(), ""

    def ask(self, messages: Messages, max_tokens: int = 1000) -> str:
        """Return the text of the model's answer. If there is none, the whole job fails."""
        usual = {"temperature": self.settings.temperature, "max_tokens": max_tokens}
        options = {k: v for k, v in (usual | self.settings.options).items() if v is not None}
        request = [self.settings.address, self.settings.model, list(map(dict, messages)), options]
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        with self._mutex:
            lock = self._locks[key]
        with lock:  # an equal request waits for this one's answer
            if key not in self._answers:
                self._answers[key] = self._answer(key, messages, options, max_tokens)
            return self._answers[key]

    def count(self, **amounts: int) -> None:
        """Add to `counts`, as with `count(dropped_links=2)`."""
        with self._mutex:
            self.counts.update(amounts)

    def stop(self, reason: str) -> None:
        """Make every later request fail, unless its answer is in the cache."""
        self._failure = self._failure or reason

    def _answer(self, key: str, messages: Messages, options: dict[str, Any], limit: int) -> str:
        reply = self._cache.get(key)
        self.count(cached_calls=int(reply is not None))
        if self._estimates:
            if reply is None:
                # An answer usually takes about half of the room that a prompt gives it.
                self.count(calls=1, tokens=token_estimate(messages) + limit // 2)
            return reply.text if reply else ""
        if reply is None:
            reply = self._call(messages, options)
            if not reply.is_prompt_cut:  # given more context, the server would answer differently
                self._cache.put(key, reply)
        tokens = reply.prompt_tokens + reply.answer_tokens
        self.count(calls=1, tokens=tokens, answer_tokens=reply.answer_tokens)
        self.count(cut_answers=int(reply.is_cut), cut_prompts=int(reply.is_prompt_cut))
        return reply.text

    def _call(self, messages: Messages, options: dict[str, Any]) -> Reply:
        if self._failure:
            raise BenchmarkError(self._failure)
        try:
            return self._endpoint.call(messages, options, "max_tokens" not in self.settings.options)
        except BenchmarkError as error:
            self.stop(str(error))
            raise
