"""The generator that has a server write its candidates."""

import asyncio
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass, field

from core.domain.text.plain import normalized
from core.model.decoding.candidate_filter import CandidateFilter
from core.model.prompts.chat_messages import chat_messages
from core.model.protocols import GenerationRequest, Generator
from core.model.server.client import DEADLINE_SECONDS, ModelServerError, ServerClient
from core.model.server.completions import Completion
from core.settings import Settings

OFFERS_AT_ONCE = 8
TRIES_PER_REPLY = 3
THINKING_TOKENS = 2048  # the room that a model gets besides its reply, if its thinking cannot be turned off
CHARACTERS_PER_TOKEN = 4
AVOID = "Give a reply that differs from each of these, and starts with another word:"
# A server reads a chat template's own tokens, such as <|im_start|> or [INST], as the start of a turn even in a message.
TEMPLATE_TOKEN = re.compile(r"(?<=<)(?=[^\s<>]+>)|(?<=\[)(?=/?[A-Z_]{3,}\])")


@dataclass(slots=True)
class ServerReplies:
    """What a server has written for one request."""

    replies: list[str] = field(default_factory=list)
    error: ModelServerError | None = None  # why there are no replies, if there are none


class ServerGenerator(Generator):
    """All requests run on one background thread, so that a caller who uses `start` never waits for the server."""

    def __init__(self, settings: Settings) -> None:
        self._client = ServerClient(settings)
        self._thinks: bool | None = None  # whether the model thinks before it replies, once its replies have shown that
        self._offers_at_once = asyncio.Semaphore(OFFERS_AT_ONCE)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="model server", daemon=True).start()

    def generate(self, requests: Sequence[GenerationRequest], max_tokens: int) -> Iterator[tuple[int, list[str]]]:
        """Wait for the replies. This raises `ModelServerError` if the server writes none for a request."""
        started = {self.start(request, max_tokens): index for index, request in enumerate(requests)}
        for future in as_completed(started):
            if error := future.result().error:
                raise error
            yield started[future], future.result().replies

    def start(self, request: GenerationRequest, max_tokens: int, seconds: float | None = None) -> Future[ServerReplies]:
        """Start on a request. The result has what was written within `seconds`. Cancelling it stops the server too."""
        writing = self._write_in_time(request, max_tokens, seconds or DEADLINE_SECONDS)
        return asyncio.run_coroutine_threadsafe(writing, self._loop)

    async def _write_in_time(self, request: GenerationRequest, max_tokens: int, seconds: float) -> ServerReplies:
        draft = _Draft(request)
        if not request.count:
            return ServerReplies()
        try:
            async with asyncio.timeout(seconds), self._offers_at_once:
                await self._write(draft, max_tokens)
            error = self._client.error("wrote no reply that is fit to show: try another model")
        except TimeoutError:
            error = self._client.too_slow(seconds)
        except ModelServerError as failure:
            error = failure
        return ServerReplies(draft.replies, None if draft.replies else error)

    async def _write(self, draft: "_Draft", max_tokens: int) -> None:
        """Ask for the missing replies in one request, and for those that the server leaves out in one request each."""
        while draft.missing and draft.tries_left > 0:
            count = draft.missing
            left_out = count - await self._ask(draft, count, max_tokens)
            singles = (self._ask(draft, 1, max_tokens) for _ in range(left_out))
            for result in await asyncio.gather(*singles, return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result

    async def _ask(self, draft: "_Draft", count: int, max_tokens: int) -> int:
        """Add the fit replies of one request to a draft, and return the number of completions that the server gave."""
        # If all completions so far were cut off, they may have been thinking that no mark shows.
        has_room = self._thinks or (self._thinks is None and draft.has_asked)
        limit = max_tokens + THINKING_TOKENS if has_room else max_tokens
        completions = await self._client.complete(draft.messages(), count, limit)
        if any(each.has_thought for each in completions):
            self._thinks = True
        elif self._thinks is None and any(each.ended for each in completions):
            self._thinks = False
        for completion in completions:
            may_be_thinking = not (completion.ended or completion.has_thought or self._thinks is False)
            draft.tries_left -= 1
            if not may_be_thinking:
                draft.add(_shortened(completion, max_tokens) if has_room else completion)
        draft.has_asked = True
        return len(completions)


class _Draft:
    """The fit and distinct replies to one request so far."""

    def __init__(self, request: GenerationRequest) -> None:
        self._request = request
        self._filter = CandidateFilter(request.prompt, (), request.refused, request.outdated)
        self.replies: list[str] = []
        self.tries_left, self.has_asked = TRIES_PER_REPLY * request.count, False
        self._unwanted: list[str] = []  # the texts that were repeats or unfit

    @property
    def missing(self) -> int:
        return self._request.count - len(self.replies)

    def add(self, completion: Completion) -> None:
        text = self._filter(completion.text, completion.ended)
        if text and self.missing and normalized(text) not in map(normalized, self.replies):
            self.replies.append(text)
        elif completion.text:
            self._unwanted.append(" ".join(completion.text.split()))

    def messages(self) -> list[dict[str, str]]:
        """Return the prompt. Once sampling alone has failed to give a new reply, it also lists the ones to avoid."""
        system, *turns = chat_messages(self._request.prompt)
        if self._unwanted:
            listed = "".join(f"\n- {text}" for text in dict.fromkeys([*self.replies, *self._unwanted]))
            system = system._replace(content=f"{system.content}\n{AVOID}{listed}")
        return [{"role": role, "content": TEMPLATE_TOKEN.sub(" ", content)} for role, content in (system, *turns)]


def _shortened(completion: Completion, max_tokens: int) -> Completion:
    """Cut a reply to about the length that a limit of `max_tokens` would have given it."""
    length = CHARACTERS_PER_TOKEN * max_tokens
    return Completion(completion.text[:length], completion.ended and len(completion.text) <= length, False)
