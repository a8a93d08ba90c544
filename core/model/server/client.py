"""Asks an OpenAI-compatible server for chat completions, and says what is wrong if that fails."""

import asyncio
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

import openai
from pydantic import ValidationError

from core.errors import TuteeError
from core.model.server.completions import Completion, read_completions, read_model_names
from core.settings import Settings

DEADLINE_SECONDS = 60.0  # for all the requests of one offer, in which a server may first have to load its model
CONNECT_SECONDS = 5.0
NO_KEY = "none"  # The client insists on a key, and a server that needs none ignores it.
# Servers differ in the parameters that they take. These can all be left out, the first ones with the least loss.
OPTIONAL = ("n", "reasoning_effort", "chat_template_kwargs", "temperature", "max_tokens")
# Hosted models and Ollama turn thinking off by the first of these, and llama.cpp and vLLM by the second.
NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
TEMPERATURE = 0.9


class ModelServerError(TuteeError):
    """The server gave no usable answer. The message repeats none of its words, which may quote a key or a user."""


class ServerClient:
    """A client belongs to the event loop that first uses it."""

    def __init__(self, settings: Settings) -> None:
        assert settings.model_url, "without an address, the openai client would use its own"
        self._where = urlsplit(settings.model_url).netloc.rpartition("@")[2]
        self._model = "" if settings.model == "auto" else settings.model
        self._refused: set[str] = set()  # the optional parameters that this server does not take
        with _without_openai_variables():
            self._client = openai.AsyncOpenAI(
                base_url=settings.model_url,
                api_key=settings.model_key.get_secret_value() if settings.model_key else NO_KEY,
                timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
                max_retries=1,
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),  # Messages go nowhere else.
            )

    async def complete(self, messages: Sequence[Mapping[str, str]], count: int, max_tokens: int) -> list[Completion]:
        """Ask for `count` completions in one request. Many servers give only one. The caller sets the deadline."""
        try:
            body = {"model": await self.model_name(), "messages": messages}
            options = {"temperature": TEMPERATURE, "max_tokens": max_tokens, **NO_THINKING}
            return read_completions(await self._post(body, options | ({"n": count} if count > 1 else {})))
        except openai.APIStatusError as error:
            raise self.error(_explain(error.status_code)) from None
        except openai.APIConnectionError:
            raise self.error("cannot be reached: start it, or correct TUTEE_MODEL_URL") from None
        except (openai.OpenAIError, ValidationError):
            raise self.error("does not answer as an OpenAI-compatible server does: correct TUTEE_MODEL_URL") from None

    async def model_name(self) -> str:
        """Return the model that the settings name, or else the only one that the server has."""
        if not self._model:
            names = read_model_names((await self._client.models.with_raw_response.list()).content)
            if len(names) != 1:
                raise self.error(f"has {len(names)} models: set TUTEE_MODEL to its name for the one to use")
            self._model = names[0]
        return self._model

    async def close(self) -> None:
        await self._client.close()

    def error(self, problem: str) -> ModelServerError:
        return ModelServerError(f"The model server at {self._where} {problem}.")

    def too_slow(self, seconds: float) -> ModelServerError:
        return self.error(f"gave no reply within {seconds:g} s: give it a smaller model or a faster machine")

    async def _post(self, body: Mapping[str, object], options: Mapping[str, object]) -> bytes:
        """Send a request. While the server refuses it, send it again with one optional parameter less.

        What was left out is remembered only if that helped, since a request can also be refused for its text.
        """
        refused = set(self._refused)
        while True:
            sent = {name: value for name, value in options.items() if name not in refused}
            renamed = {"max_completion_tokens": options["max_tokens"]} if "max_tokens" in refused else {}
            try:
                answer = await self._client.post("/chat/completions", body={**body, **sent, **renamed}, cast_to=bytes)
            except openai.APIStatusError as error:
                if not (parameter := _parameter_to_blame(error, [name for name in OPTIONAL if name in sent])):
                    raise
                refused.add(parameter)
            else:
                self._refused |= refused
                return answer


def check_server(settings: Settings) -> str:
    """Have the server that the settings name start one reply, and return its model's name, or raise a TuteeError."""

    async def check() -> str:
        client = ServerClient(settings)
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                await client.complete([{"role": "user", "content": "Hello"}], count=1, max_tokens=16)
            return await client.model_name()
        except TimeoutError:
            raise client.too_slow(DEADLINE_SECONDS) from None
        finally:
            await client.close()

    return asyncio.run(check())


def _parameter_to_blame(error: openai.APIStatusError, sent: Sequence[str]) -> str | None:
    """Return the optional parameter that a refusal names, or else the first one. Other errors blame none."""
    if error.status_code == 500:  # Some releases of llama.cpp refuse `n` so.
        return "n" if "n" in sent else None
    if error.status_code not in (400, 422):
        return None
    named = (name for name in sent if re.search(rf"(?<![\w\\]){name}\b", error.message))
    return next(named, sent[0] if sent else None)


def _explain(status: int) -> str:
    """Say what an HTTP status means for the person who set tutee up."""
    if status in (401, 403):
        advice = "correct TUTEE_MODEL_KEY"
    elif status in (402, 429):
        advice = "its quota or rate limit is used up, so raise that or try later"
    elif status >= 500:
        advice = "it is loading its model or has failed, and its own log says which"
    else:
        advice = "check that TUTEE_MODEL is its name for a chat model, and that TUTEE_MODEL_URL ends in /v1"
    return f"answered with HTTP {status}: {advice}"


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """Hide the variables from which a new client would take keys and headers that are meant for another server."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
