"""An offer before and after its replies are generated. The offers of different personas are generated together."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.domain.lessons import Candidate
from core.domain.lookups import Lookup
from core.model.choosing.chooser import Chooser
from core.model.decency.screen import Screen
from core.model.protocols import GenerationRequest, Generator


@dataclass(slots=True, eq=False)
class Plan:
    """The replies that memory gives to one offer, and the request for the rest."""

    sure: list[Candidate]  # at most one taught reply, which goes first
    unsure: list[Candidate]
    generator: Generator
    order: GenerationRequest
    lookup: Lookup  # what an asker would get; for a character, no more than its sure answer
    screen: Screen  # lets only decent replies into `generated`
    hinted: tuple[str, ...] = ()  # a teacher's hint, offered as a reply of its own
    taught_first: bool = False  # as in a helpdesk, where even unsure answers go before any generated reply
    chooser: Chooser | None = None  # without one, the likeliest reply is taken for the best
    personal: tuple[str, ...] = ()  # the person's earlier statements that a generated reply may repeat
    generated: list[str] = field(default_factory=list)  # filled in once the plan is complete

    def take(self, replies: Sequence[str]) -> bool:
        """Take the replies to `order`, and say whether the plan is complete. If not, `order` now asks for the rest."""
        self.screen.add(replies)
        if request := self.screen.next_request(self.order):
            self.order = request
        else:
            self.finish()
        return not request

    def finish(self) -> None:
        """Take the decent replies from the screen. For a direct reply, the best moves ahead of the likeliest."""
        self.generated, vectors = self.screen.result()
        may_choose = self.screen.is_direct and not self.screen.puts_safest_first
        if may_choose and self.chooser and vectors is not None and len(self.generated) > 1:
            self.generated.insert(0, self.generated.pop(self.chooser.best(self.generated, vectors, self.order.prompt)))

    def offer(self, rng: random.Random | None = None) -> list[Candidate]:
        """Return the candidates, the best first. With `rng`, all are shuffled but those that must go first."""
        first, unsure = (self.sure + self.unsure, []) if self.taught_first else (self.sure, self.unsure)
        fresh = [Candidate(text) for text in (*self.hinted, *self.generated)]
        rest = unsure + fresh if first else fresh[:1] + unsure + fresh[1:]
        if rng:
            rng.shuffle(rest)
        return [Candidate(self.lookup.care), *first, *rest] if self.lookup.care else first + rest


def generate_offers(plans: Sequence[Plan], max_tokens: int) -> Iterator[Plan]:
    """Generate the missing replies, in one batch for each generator, and yield each plan as soon as it is complete.

    A plan that is short of replies because some were not decent goes into a further batch.
    """
    batches: dict[Generator, list[Plan]] = defaultdict(list)
    for plan in plans:
        batches[plan.generator].append(plan)
    short = []
    for generator, batch in batches.items():
        for index, replies in generator.generate([plan.order for plan in batch], max_tokens):
            if batch[index].take(replies):
                yield batch[index]
            else:
                short.append(batch[index])
    if short:
        yield from generate_offers(short, max_tokens)
