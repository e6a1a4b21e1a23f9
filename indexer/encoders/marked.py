"""Encoders such as XL-LEXEME, which read the target between two marks and pool the whole sequence."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxsim.indexer.encoders.alignment import NO_TOKEN, Pass, PassPlan, Tokenizer, Tokens, only_unknown, too_long
from ctxsim.indexer.encoders.loading import Checkpoint
from ctxsim.query.api.errors import ModelError
from ctxsim.query.records.datasets import Target

POOLING_PREFIX = "pooling_mode_"
IS_FIRST_TOKEN = {"mean": False, "mean_tokens": False, "cls": True, "cls_token": True}


class Marking(NamedTuple):
    """Token ids: the special ones around a sequence, and the marks around its target."""

    head: list[int]
    opening: list[int]
    closing: list[int]
    tail: list[int]
    limit: int
    pools_first_token: bool


def marking_of(marks: str, checkpoint: Checkpoint, tokenizer: Tokenizer) -> Marking:
    """The length limit and the pooling are those of its sentence-transformers files, if it has any."""
    opening, closing = tokenizer.split(marks.split())
    if any(not _body(mark) or tokenizer.unknown_id in mark.ids for mark in (opening, closing)):
        raise ModelError(f"its tokenizer cannot read the marks {marks}. Give those that it was trained with")
    real = _real(opening)
    head, tail = opening.ids[: real[0]], opening.ids[real[-1] + 1 :]
    limit = (checkpoint.settings(checkpoint.own("sentence_bert_config.json")) or {}).get("max_seq_length")
    limit = min(limit or tokenizer.limit, tokenizer.limit)
    return Marking(head, _body(opening), _body(closing), tail, limit, _pools_first_token(checkpoint))


def _pools_first_token(checkpoint: Checkpoint) -> bool:
    mode = "mean"
    for module in checkpoint.settings("modules.json") or ():
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            settings = checkpoint.settings(f"{module['path']}/config.json")
            flags = [key.removeprefix(POOLING_PREFIX) for key, on in settings.items() if POOLING_PREFIX in key and on]
            mode = str(settings.get("pooling_mode") or " and ".join(flags))
        elif kind not in ("Transformer", "Normalize"):
            raise ModelError(f"it has a sentence-transformers module {kind}, which ctxsim cannot run")
    if mode not in IS_FIRST_TOKEN:
        raise ModelError(f"it pools by {mode}, and ctxsim only by the mean or the first token")
    return IS_FIRST_TOKEN[mode]


def _real(tokens: Tokens) -> list[int]:
    """The positions of the tokens that are not special."""
    return [position for position, offset in enumerate(tokens.offsets) if offset]


def _body(tokens: Tokens) -> list[int]:
    return [tokens.ids[position] for position in _real(tokens)]


def plan_marked(targets: Sequence[Target], tokenizer: Tokenizer, marking: Marking) -> PassPlan:
    """The text's three parts are tokenised apart. In a text that is too long, each side keeps half of the room."""
    room = marking.limit - len(marking.head + marking.opening + marking.closing + marking.tail)
    pieces = [part for text, (start, end), *_ in targets for part in (text[:start], text[start:end], text[end:])]
    parts = tokenizer.split(pieces)
    plan, seen = PassPlan(), set()
    for target, before, word, after in zip(targets, parts[::3], parts[1::3], parts[2::3], strict=True):
        left, own, right = map(_body, (before, word, after))
        cut = len(left + own + right) > room
        own = own[:room] if target.may_be_trimmed else own
        if not own or len(own) > room:
            plan.failures[target] = too_long(room) if own else NO_TOKEN
        elif (key := target.key(cut)) not in seen:
            seen.add(key)
            side = (room - len(own)) // 2 if cut else room
            left, right = left[max(len(left) - side, 0) :], right[:side]
            ids = marking.head + left + marking.opening + own + marking.closing + right + marking.tail
            pooled = [0] if marking.pools_first_token else list(range(len(ids)))
            plan.passes.append(Pass(ids, None, {len(plan.rows): pooled}))
            plan.rows.append((key, cut, only_unknown(target, _real(word), word, tokenizer.unknown_id)))
    return plan
