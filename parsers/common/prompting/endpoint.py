"""One request to an OpenAI-compatible server: a model's answer, or an error with advice."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from benchmark import BenchmarkError
from parsers.common.prompting.cache import Reply

URL_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
#: This ratio serves for estimates, and for servers that do not count tokens.
_CHARACTERS_PER_TOKEN = 3.5
#: These statuses mean that the server refuses the request, as when a prompt is too long.
_REFUSALS = (400, 413, 422)
_ADVICE = {
    **dict.fromkeys(
        _REFUSALS,
        "If the prompt is too long, give the model more context, or lower max_units or examples. "
        "Otherwise check the setting options.",
    ),
    401: f"Set {KEY_VARIABLE} to a valid key.",
    403: f"Check that the key in {KEY_VARIABLE} may use this model.",
    404: "Check the setting model, and the address, which usually ends in /v1.",
    429: "Lower the setting concurrency, or check your quota.",
}
MORE_TOKENS = 'Give the model more tokens, or no limit, with options={"max_tokens": null}.'
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 2
#: No server has a smaller context, so a prompt with fewer tokens was not cut.
_LEAST_CONTEXT = 128
_PADDING = "one two three four five six seven eight "

#: Each message has a "role" and a "content".
Messages = Sequence[Mapping[str, str]]


class _NoAnswerError(Exception):
    """The status was 200, but the reply holds no usable answer."""


class Endpoint:
    """A server whose `call` may be used from many threads."""

    def __init__(
        self, address: str, model: str, retries: int, timeout: float, concurrency: int
    ) -> None:
        self._address, self._model, self._retries, self._timeout = address, model, retries, timeout
        self._throttle = Throttle(concurrency)
        self._client: Any = None
        self._mutex = threading.Lock()

    def call(self, messages: Messages, options: dict[str, Any], may_drop_limit: bool) -> Reply:
        """Get a reply. The client retries a failing server, and this loop an unusable reply."""
        import openai

        try:
            for attempt in range(self._retries + 1):
                try:
                    return self._reply(messages, options, may_drop_limit)
                except _NoAnswerError as error:
                    fault = f"The endpoint gave no answer in {attempt + 1} tries: {error}"
                if attempt < self._retries:
                    time.sleep(min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS))
        except openai.APIStatusError as error:
            advice = _ADVICE.get(error.status_code, "Try again later.")
            advice = _ADVICE[400] if _is_context_full(error.response) else advice
            fault = f"The endpoint answered {error.status_code}: {_quoted(error.body)} {advice}"
        except openai.APITimeoutError:
            fault = "The endpoint took too long. Raise the setting timeout, or lower concurrency."
        except openai.APIConnectionError:
            fault = "The endpoint cannot be reached. Check its address, and that it is running."
        except (AttributeError, LookupError, TypeError, ValueError):
            fault = "The endpoint sent no chat completion. Check its address, which may lack /v1."
        raise BenchmarkError(f"{fault} The answers so far are cached, and a repeat uses them.")

    def _reply(self, messages: Messages, options: dict[str, Any], may_drop_limit: bool) -> Reply:
        import openai

        try:
            body = self._post(messages, options)
        except openai.APIStatusError as error:
            # vLLM wants room for the prompt and all of max_tokens, and o3 knows no such field.
            may_drop_limit |= "context" in str(error.body)
            if not (error.status_code in _REFUSALS and "max_tokens" in options and may_drop_limit):
                raise
            options = {key: value for key, value in options.items() if key != "max_tokens"}
            body = self._post(messages, options)
        text, is_cut = _answer_in(body)
        usage = body.get("usage") or {}
        is_prompt_cut, check_tokens = self._check_prompt(messages, options, body)
        return Reply(
            text,
            (usage.get("prompt_tokens") or token_estimate(messages)) + check_tokens,
            usage.get("completion_tokens") or token_estimate([{"content": text}]),
            is_cut,
            is_prompt_cut,
        )

    def _check_prompt(
        self, messages: Messages, options: dict[str, Any], body: Any
    ) -> tuple[bool, int]:
        """Whether the server cut the prompt, and the tokens that it took to find that out.

        Ollama drops messages and tokens that do not fit, and only its count of them shows it.
        """
        counted = _prompt_tokens(body)
        if counted < _LEAST_CONTEXT:
            return False, 0
        if counted < sum(len(message["content"].split()) for message in messages):
            return True, 0
        is_ollama = (
            body.get("system_fingerprint") == "fp_ollama" and token_estimate(messages) > 1000
        )
        if not (is_ollama or (counted + 1) % 512 < 4):
            return False, 0
        # The count may be the context's size. If so, padding the prompt does not raise the count.
        padded = [dict(message) for message in messages]
        first = next((message for message in padded if message["role"] != "system"), padded[0])
        first["content"] = _PADDING + first["content"]
        # A server that has refused max_tokens would refuse it again, but Ollama always takes it.
        limit = {"max_tokens": 1} if is_ollama or "max_tokens" in options else {}
        check = self._post(padded, options | limit)
        answer_tokens = int((check.get("usage") or {}).get("completion_tokens") or 0)
        return _prompt_tokens(check) <= counted, _prompt_tokens(check) + answer_tokens

    def _post(self, messages: Messages, options: dict[str, Any]) -> Any:
        import openai

        if not self._address:  # the client would fall back to its maker's host
            raise BenchmarkError(f"There is no endpoint. Set {URL_VARIABLE} to its address.")
        with self._mutex:
            self._client = self._client or openai.OpenAI(
                base_url=self._address,
                # The client insists on a key, but local servers need none.
                api_key=os.environ.get(KEY_VARIABLE, "").strip() or "none",
                max_retries=self._retries,
                timeout=self._timeout,
                http_client=openai.DefaultHttpxClient(event_hooks={"response": [_stop_retries]}),
            )
        create = self._client.chat.completions.with_raw_response.create
        while True:
            with self._throttle.slot() as limit:
                try:
                    sent = create(model=self._model, messages=messages, extra_body=options)
                    return sent.http_response.json()
                except openai.APIStatusError as error:
                    if limit == 1 or not _is_context_full(error.response):
                        raise
                    self._throttle.lower_to(limit // 2)


def _is_context_full(response: Any) -> bool:
    """Return whether concurrent calls overfilled the context that llama.cpp's slots share."""
    return response.status_code == 500 and b"Context size has been exceeded" in response.read()


def _stop_retries(response: Any) -> None:
    """Turn off the client's retries after a full context, which they would overfill again."""
    if _is_context_full(response):
        response.headers["x-should-retry"] = "false"


def token_estimate(messages: Messages) -> int:
    """Estimate the messages' tokens from their number of characters."""
    return round(sum(len(message["content"]) for message in messages) / _CHARACTERS_PER_TOKEN)


def _answer_in(body: Any) -> tuple[str, bool]:
    """The answer's text, and whether the model ran out of tokens."""
    if fault := body.get("error") or body["choices"][0].get("error"):
        raise _NoAnswerError(f"{_quoted(fault)} Try again later.")
    message, ending = body["choices"][0]["message"], body["choices"][0].get("finish_reason")
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") in ("text", "output_text"))
    if message.get("refusal") or ending in ("content_filter", "refusal"):
        raise _NoAnswerError("it refused the text. Use a model or a service without that filter.")
    if ending in ("abort", "error", "cancelled", "insufficient_system_resource"):
        raise _NoAnswerError(f"it ended with {ending!r}. Check the server's log.")
    if not text.strip():
        cause = f"the model used up its tokens first. {MORE_TOKENS}"
        raise _NoAnswerError(
            cause if ending == "length" else "it was empty. Check the server's log."
        )
    return text, ending in ("length", "model_length")


def _prompt_tokens(body: Any) -> int:
    return int((body.get("usage") or {}).get("prompt_tokens") or 0)


def _quoted(body: Any) -> str:
    """A server's message, with the API key hidden in case the server repeats it."""
    text = str(body.get("message", body) if isinstance(body, dict) else body)
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        text = text.replace(key, "(hidden)")
    return " ".join(text.split())[:300].rstrip(".") + "."


class Throttle:
    """Limits the number of concurrent calls. Its methods may be called from many threads."""

    def __init__(self, limit: int) -> None:
        self._limit, self._under_way = limit, 0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[int]:
        """Wait until there is room for another call, and give the limit under which it begins."""
        with self._changed:
            self._changed.wait_for(lambda: self._under_way < self._limit)
            self._under_way += 1
            limit = self._limit
        try:
            yield limit
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def lower_to(self, limit: int) -> None:
        """Lower the limit. It never rises again, as later prompts are likely to be as long."""
        with self._changed:
            self._limit = min(self._limit, limit)
