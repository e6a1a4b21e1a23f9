"""From character spans to the token sequences that a model runs on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxsim.query.records.datasets import Span, Target

NO_TOKEN = "the tokenizer leaves the target no token; mark a word that it can read"


class Tokens(NamedTuple):
    """A whole tokenised text. `offsets` is None for the special tokens that the tokenizer adds around it."""

    ids: list[int]
    offsets: list[Span | None]
    types: list[int] | None = None


class Tokenizer(NamedTuple):
    split: Callable[[list[str]], list[Tokens]]
    unknown_id: int | None
    pad_id: int
    limit: int


@dataclass
class Pass:
    """One sequence for the model, and the token positions to average for each output row."""

    ids: list[int]
    types: list[int] | None
    pools: dict[int, list[int]] = field(default_factory=dict)


@dataclass
class PassPlan:
    passes: list[Pass] = field(default_factory=list)
    rows: list[tuple[bytes, bool, bool]] = field(default_factory=list)
    failures: dict[Target, str] = field(default_factory=dict)


def too_long(room: int) -> str:
    return f"the target is longer than the model's limit of {room} tokens; mark fewer words"


def with_prefix(tokenizer: Tokenizer, prefix: str) -> Tokenizer:
    """The prefix's tokens count as special ones, so a text that is cut keeps them."""

    def shifted(offset: Span | None) -> Span | None:
        if not offset or offset[1] <= len(prefix):
            return None
        return max(offset[0] - len(prefix), 0), offset[1] - len(prefix)

    def split(texts: list[str]) -> list[Tokens]:
        whole = tokenizer.split([prefix + text for text in texts])
        return [tokens._replace(offsets=list(map(shifted, tokens.offsets))) for tokens in whole]

    return tokenizer._replace(split=split) if prefix else tokenizer


def overlapping(offsets: Sequence[Span | None], span: Span) -> list[int]:
    return [i for i, offset in enumerate(offsets) if offset and offset[0] < span[1] and offset[1] > span[0]]


def window(own: list[int], partner: list[int], body: range, room: int, left_to_right: bool) -> range:
    """At most `room` positions of `body` around a target, and around its partner too where both fit."""
    wanted = own + partner if max(own + partner) - min(own + partner) < room else own
    first, stop = min(wanted), max(wanted) + 1
    start = stop - room if left_to_right else first - (room - (stop - first)) // 2
    start = max(body.start, min(start, body.stop - room))
    return range(start, min(start + room, body.stop))


def plan_passes(targets: Sequence[Target], tokenizer: Tokenizer, left_to_right: bool) -> PassPlan:
    by_text: dict[str, list[Target]] = {}
    for target in targets:
        by_text.setdefault(target.text, []).append(target)
    plan = PassPlan()
    for group, tokens in zip(by_text.values(), tokenizer.split(list(by_text)), strict=True):
        _plan_text(plan, group, tokens, tokenizer, left_to_right)
    return plan


def _plan_text(
    plan: PassPlan, targets: list[Target], tokens: Tokens, tokenizer: Tokenizer, left_to_right: bool
) -> None:
    real = [i for i, offset in enumerate(tokens.offsets) if offset]
    body = range(real[0], real[-1] + 1) if real else range(0)
    room = tokenizer.limit - (len(tokens.ids) - len(body))
    cut = len(body) > room
    passes: dict[range, Pass] = {}
    seen = set()
    for target in targets:
        own = overlapping(tokens.offsets, target.span)
        if target.may_be_trimmed:
            own = own[:room]
        if not own:
            plan.failures[target] = NO_TOKEN
        elif own[-1] - own[0] >= room:
            plan.failures[target] = too_long(room)
        elif (key := target.key(cut)) not in seen:
            seen.add(key)
            partner = overlapping(tokens.offsets, target.partner) if cut and target.partner else []
            kept = window(own, partner, body, room, left_to_right) if cut else body
            if kept not in passes:
                positions = [*range(body.start), *kept, *range(body.stop, len(tokens.ids))]
                types = tokens.types and [tokens.types[i] for i in positions]
                passes[kept] = Pass([tokens.ids[i] for i in positions], types)
            passes[kept].pools[len(plan.rows)] = [i - kept.start + body.start for i in own]
            plan.rows.append((key, cut, only_unknown(target, own, tokens, tokenizer.unknown_id)))
    for one in passes.values():
        if left_to_right:
            stop = max(pool[-1] for pool in one.pools.values()) + 1
            one.ids, one.types = one.ids[:stop], one.types and one.types[:stop]
        plan.passes.append(one)


def only_unknown(target: Target, own: list[int], tokens: Tokens, unknown_id: int | None) -> bool:
    # SentencePiece's lone word-start mark shares the offset of the token after it, and says nothing of the word.
    starts = [(tokens.offsets[i] or target.span)[0] for i in own]
    pieces = [i for i, start, following in zip(own, starts, [*starts[1:], None], strict=True) if start != following]
    return all(tokens.ids[i] == unknown_id for i in pieces)
