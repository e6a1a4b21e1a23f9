"""Encoders such as XL-LEXEME, which read the target between two marks and pool the whole sequence."""

from typing import NamedTuple

import numpy as np

from ctxsim.indexer.encoders.alignment import Passes, PassPlan, failure, output_rows
from ctxsim.indexer.encoders.loading import SENTENCE_SETTINGS, Checkpoint
from ctxsim.indexer.encoders.tokenizer import Tokenizer
from ctxsim.query.errors import ModelError
from ctxsim.query.records.targets import Targets

POOLING_PREFIX = "pooling_mode_"
POOLS_FIRST_TOKEN = {"mean": False, "mean_tokens": False, "cls": True, "cls_token": True}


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
    tokens = tokenizer.split(marks.split())
    opening, closing = (tokens.ids.where(~tokens.is_special)[n].tolist() for n in range(2))
    if not (opening and closing) or tokenizer.unknown_id in tokens.ids.values.tolist():
        raise ModelError(f"its tokenizer cannot read the marks {marks}. Give those that it was trained with")
    ids, real = tokens.ids[0].tolist(), tokens.real()[0]
    head, tail = ids[: real[0]], ids[real[-1] + 1 :]
    limit = (checkpoint.settings(checkpoint.in_subfolder(SENTENCE_SETTINGS)) or {}).get("max_seq_length")
    limit = min(limit or tokenizer.limit, tokenizer.limit)
    return Marking(head, opening, closing, tail, limit, _pools_first_token(checkpoint))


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
    if mode not in POOLS_FIRST_TOKEN:
        raise ModelError(f"it pools by {mode}, and ctxsim only by the mean or the first token")
    return POOLS_FIRST_TOKEN[mode]


def plan_marked(targets: Targets, tokenizer: Tokenizer, marking: Marking) -> PassPlan:
    """The text's three parts are tokenised apart. In a text that is too long, each side keeps half of the room."""
    room = marking.limit - len(marking.head + marking.opening + marking.closing + marking.tail)
    pieces = [part for text, (start, end), *_ in targets for part in (text[:start], text[start:end], text[end:])]
    tokens = tokenizer.split(pieces)
    bodies, words = tokens.ids.where(~tokens.is_special), tokens.real().take(np.arange(1, len(pieces), 3))
    is_cut = bodies.sizes.reshape(-1, 3).sum(axis=1) > room
    is_encodable = (words.sizes > 0) & (targets.may_be_trimmed | (words.sizes <= room))
    failures = {targets[n]: failure(len(words[n]) > 0, room) for n in np.flatnonzero(~is_encodable).tolist()}
    chosen, rows = output_rows(targets, is_encodable, is_cut, tokens.are_unknown(words, tokenizer.unknown_id))
    sequences = []
    for number in chosen.tolist():
        left, target, right = (bodies[3 * number + part].tolist() for part in range(3))
        target = target[:room]
        side = (room - len(target)) // 2 if is_cut[number] else room
        left, right = left[max(len(left) - side, 0) :], right[:side]
        sequences.append(marking.head + left + marking.opening + target + marking.closing + right + marking.tail)
    pools = [range(1 if marking.pools_first_token else len(ids)) for ids in sequences]
    return PassPlan(Passes.of_lists(sequences, pools), rows, failures)
