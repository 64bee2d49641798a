"""Calls to a chat model: cached, retried and counted."""

import hashlib
import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr

from benchmark import BenchmarkError, Settings
from parsers.common.prompting.cache import AnswerCache, Reply

URL_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
#: For estimates, and for servers that do not count.
_CHARACTERS_PER_TOKEN = 3.5
#: The server will not take this request, as when a prompt is too long, but may take others.
_REFUSALS = (400, 413, 422)
_ADVICE = {
    401: f"Set {KEY_VARIABLE} to a valid key.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check the setting model, and the address, which usually ends in /v1.",
    429: "Lower the setting concurrency, or check your quota.",
}

#: Each has a "role" and a "content".
Messages = Sequence[Mapping[str, str]]


class ChatSettings(Settings):
    """Which model to call, and how."""

    model: str = Field("", description="the model's name at the endpoint")
    base_url: SecretStr | None = Field(None, exclude=True, description=f"default: {URL_VARIABLE}")
    temperature: float = Field(0, ge=0)
    options: dict[str, Any] = Field({}, description="more fields of a request; null removes one")
    concurrency: int = Field(8, ge=1, exclude=True, description="calls at a time")
    retries: int = Field(10, ge=0, exclude=True, description="for each call, with growing pauses")
    timeout: float = Field(600, gt=0, exclude=True, description="seconds to wait for an answer")

    @property
    def address(self) -> str:
        """Empty if none is configured: there is no default host."""
        given = self.base_url and self.base_url.get_secret_value()
        return (given or os.environ.get(URL_VARIABLE, "")).strip()


class ChatModel:
    """`ask` may be called from many threads.

    Attributes:
        counts: What the distinct requests cost, cached ones included, for a record's notes. When
            it only estimates: what those that are not in the cache would cost.
    """

    def __init__(self, settings: ChatSettings, cache: Path | None, estimates: bool = False) -> None:
        self.settings, self._cache, self._estimates = settings, AnswerCache(cache), estimates
        self.counts = Counter({"calls": 0, "cached_calls": 0, "tokens": 0})
        #: Why the server last refused a request.
        self.refusal = ""
        self._answers: dict[str, str] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._mutex, self._failure = threading.Lock(), ""
        self._client: Any = None

    def ask(self, messages: Messages, max_tokens: int = 1000) -> str:
        """Return the text of the model's answer; an empty one if the server refuses the request."""
        usual = {"temperature": self.settings.temperature, "max_tokens": max_tokens}
        options = {k: v for k, v in (usual | self.settings.options).items() if v is not None}
        request = [self.settings.model, list(map(dict, messages)), options]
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
        """From now on, a request that is not in the cache fails."""
        self._failure = self._failure or reason

    def _answer(self, key: str, messages: Messages, options: dict[str, Any], limit: int) -> str:
        reply = self._cache.get(key)
        self.count(cached_calls=int(reply is not None))
        if self._estimates:
            # An answer usually takes about half of the room that a prompt gives it.
            self.count(**{} if reply else {"calls": 1, "tokens": _size(messages) + limit // 2})
            return reply.text if reply else ""
        if reply is None and (reply := self._call(messages, options)):
            self._cache.put(key, reply)
        if reply is None:
            self.count(refused_calls=1)
            return ""
        tokens = reply.prompt_tokens + reply.answer_tokens
        self.count(calls=1, tokens=tokens, answer_tokens=reply.answer_tokens)
        self.count(cut_answers=int(reply.is_cut), empty_answers=int(not reply.text.strip()))
        return reply.text

    def _call(self, messages: Messages, options: dict[str, Any]) -> Reply | None:
        import openai

        if self._failure:
            raise BenchmarkError(self._failure)
        try:
            completion = self._connected().chat.completions.create(
                model=self.settings.model, messages=messages, extra_body=options
            )
            choice, usage = completion.choices[0], completion.usage
            text = choice.message.content or ""
            return Reply(
                text,
                getattr(usage, "prompt_tokens", None) or _size(messages),
                getattr(usage, "completion_tokens", None) or _size([{"content": text}]),
                choice.finish_reason == "length",
            )
        except openai.APIStatusError as error:
            fault = f"The endpoint answered {error.status_code}: {_quoted(error.body)}"
            if error.status_code in _REFUSALS:
                self.refusal = fault
                return None
            fault += " " + _ADVICE.get(error.status_code, "Try again later.")
        except openai.APITimeoutError:
            fault = "The endpoint took too long. Raise the setting timeout, or lower concurrency."
        except openai.APIConnectionError:
            fault = "The endpoint cannot be reached. Check its address, and that it is running."
        except (AttributeError, LookupError, TypeError, ValueError):
            fault = "The endpoint sent no chat completion. Check its address, which may lack /v1."
        self.stop(f"{fault} The answers so far are cached, so a repeat goes on from them.")
        raise BenchmarkError(self._failure)

    def _connected(self) -> Any:
        import openai

        own = self.settings
        if not own.address:  # the client would fall back to its maker's host
            raise BenchmarkError(f"There is no endpoint. Set {URL_VARIABLE} to its address.")
        with self._mutex:
            self._client = self._client or openai.OpenAI(
                base_url=own.address,
                api_key=os.environ.get(KEY_VARIABLE, "").strip() or "none",  # local servers
                max_retries=own.retries,
                timeout=own.timeout,
            )
        return self._client


def _size(messages: Messages) -> int:
    return round(sum(len(message["content"]) for message in messages) / _CHARACTERS_PER_TOKEN)


def _quoted(body: Any) -> str:
    """A server's words, without the key that it may repeat."""
    text = str(body.get("message", body) if isinstance(body, dict) else body)
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        text = text.replace(key, "(hidden)")
    return " ".join(text.split())[:300].rstrip(".") + "."
