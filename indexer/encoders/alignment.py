"""From character spans to the token sequences that a model runs on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.encoders.tokenizer import TokenizedTexts, Tokenizer, with_prefix
from ctxsim.query.records.arrays import Ragged, bounds_of, ranges
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store.shards import ROW

# Read before a text for a target that begins it. It serves GPT-2 better than a new line or its own start token do.
LEAD = ". "


@dataclass(frozen=True)
class Passes:
    """Sequences for the model. `outputs` has each one's output rows.

    `pools` has a list for each of those rows, in the same order: the positions in its sequence to average.
    """

    ids: Ragged
    types: Ragged | None
    outputs: Ragged
    pools: Ragged

    @classmethod
    def of_lists(cls, ids: Sequence[Sequence[int]], pools: Sequence[Sequence[int]]) -> "Passes":
        """With one output each."""
        return cls(Ragged.of(ids), None, Ragged(np.arange(len(ids)), np.arange(len(ids) + 1)), Ragged.of(pools))

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, numbers: np.ndarray) -> "Passes":
        outputs = self.outputs.take(numbers)
        pools = self.pools.take(ranges(self.outputs.bounds[numbers], outputs.sizes))
        types = None if self.types is None else self.types.take(numbers)
        return Passes(self.ids.take(numbers), types, outputs, pools)


class PassPlan(NamedTuple):
    """`rows` has a ROW for each output."""

    passes: Passes
    rows: np.ndarray
    failures: dict[Target, str]


def failure(has_tokens: bool, room: int) -> str:
    if has_tokens:
        return f"the target is longer than the model's limit of {room} tokens; mark fewer words"
    return "the tokenizer leaves the target no token; mark a word that it can read"


def output_rows(
    targets: Targets, is_encodable: np.ndarray, is_cut: np.ndarray, is_unknown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The encodable targets that get an output, which is the first of each key, and their ROWs."""
    rows = np.empty(len(targets), ROW)
    rows["key"], rows["cut"], rows["unknown"] = targets.keys, is_cut, is_unknown
    rows["key"][is_cut] = targets.cut_keys(np.flatnonzero(is_cut))
    encodable = np.flatnonzero(is_encodable)
    chosen = encodable[np.sort(np.unique(rows["key"][encodable], return_index=True)[1])]
    return chosen, rows[chosen]


def _extent(rows: Ragged) -> np.ndarray:
    """(2, lists): each list's first value, and one past its last. Both are 0 for an empty list."""
    extent, is_filled = np.zeros((2, len(rows)), np.int64), rows.sizes > 0
    extent[0, is_filled] = rows.values[rows.bounds[:-1][is_filled]]
    extent[1, is_filled] = rows.values[rows.bounds[1:][is_filled] - 1] + 1
    return extent


def _window_starts(
    target: Ragged, partner: Ragged, body: np.ndarray, room: np.ndarray, left_to_right: bool
) -> np.ndarray:
    """Where `room` tokens of the `body` start that lie around a target, and around its partner too where both fit."""
    first, stop = _extent(target)
    partner_first, partner_stop = _extent(partner)
    joint_first, joint_stop = np.minimum(first, partner_first), np.maximum(stop, partner_stop)
    both_fit = (partner.sizes > 0) & (joint_stop - joint_first <= room)
    first, stop = np.where(both_fit, joint_first, first), np.where(both_fit, joint_stop, stop)
    spare = room - np.subtract(stop, first)
    starts = first - (spare if left_to_right else spare // 2)
    return np.maximum(body[0], np.minimum(starts, body[1] - room))


def _with_leads(targets: Targets, tokenizer: Tokenizer, tokens: TokenizedTexts) -> tuple[TokenizedTexts, np.ndarray]:
    """A left-to-right model gives every first token nearly the same vector.

    So a target that has one moves to a copy of its text after the LEAD, and the text's other targets stay as they are.
    Returns the texts with those copies, and each target's position among them.
    """
    texts = targets.text_rows.copy()
    first, stop = _extent(tokens.overlapping(texts, targets.spans))
    is_first = (stop > first) & (first == tokens.ids.bounds[texts])
    if not is_first.any():
        return tokens, texts
    copied = targets.take(is_first)
    texts[is_first] = len(targets.texts) + copied.text_rows
    return tokens.followed_by(with_prefix(tokenizer, LEAD).split(copied.texts)), texts


def plan_passes(targets: Targets, tokenizer: Tokenizer, left_to_right: bool) -> PassPlan:
    """A text gets one pass or, if it is too long, one for each window that its targets need."""
    tokens, texts = tokenizer.split(targets.texts), targets.text_rows
    if left_to_right:
        tokens, texts = _with_leads(targets, tokenizer, tokens)
    body = _extent(tokens.real())[:, texts]
    body_sizes = body[1] - body[0]
    room = tokenizer.limit - (tokens.ids.sizes[texts] - body_sizes)
    target = tokens.overlapping(texts, targets.spans)
    target = target.where(~targets.may_be_trimmed[target.owners] | (target.positions < room[target.owners]))
    first, stop = _extent(target)
    is_encodable = (stop > first) & (stop - first <= room)
    failures = {targets[n]: failure(stop[n] > first[n], room[n]) for n in np.flatnonzero(~is_encodable).tolist()}
    chosen, rows = output_rows(
        targets, is_encodable, body_sizes > room, tokens.are_unknown(target, tokenizer.unknown_id)
    )

    starts = _window_starts(target, tokens.overlapping(texts, targets.partners), body, room, left_to_right)
    windows = np.stack([starts, np.minimum(starts + room, body[1])])
    passes = _passes(tokens, texts[chosen], body[:, chosen], windows[:, chosen], target.take(chosen))
    return PassPlan(_without_unread_ends(passes) if left_to_right else passes, rows, failures)


def _passes(tokens: TokenizedTexts, texts: np.ndarray, body: np.ndarray, windows: np.ndarray, target: Ragged) -> Passes:
    """Each argument has a column for each output. A pass is a window of a body, between its text's special tokens."""
    text_starts, text_stops = tokens.ids.bounds[texts], tokens.ids.bounds[texts + 1]
    head_sizes = body[0] - text_starts
    _, first_outputs, pass_numbers = np.unique(windows[0], return_index=True, return_inverse=True)
    firsts = np.column_stack([text_starts, windows[0], body[1]])[first_outputs]
    sizes = np.column_stack([head_sizes, windows[1] - windows[0], text_stops - body[1]])[first_outputs]
    rows, bounds = ranges(firsts.ravel(), sizes.ravel()), bounds_of(sizes.sum(axis=1))
    by_pass = np.argsort(pass_numbers, kind="stable")
    pools = Ragged(target.values + (head_sizes - windows[0])[target.owners], target.bounds)
    return Passes(
        Ragged(tokens.ids.values[rows], bounds),
        None if tokens.types is None else Ragged(tokens.types[rows], bounds),
        Ragged.by_owner(by_pass, pass_numbers[by_pass], len(first_outputs)),
        pools.take(by_pass),
    )


def _without_unread_ends(passes: Passes) -> Passes:
    """To a left-to-right model, nothing after the last target matters."""
    lengths = np.zeros(len(passes), np.int64)
    np.maximum.at(lengths, passes.outputs.owners, _extent(passes.pools)[1])
    is_kept = passes.ids.positions < lengths[passes.ids.owners]
    types = None if passes.types is None else passes.types.where(is_kept)
    return Passes(passes.ids.where(is_kept), types, passes.outputs, passes.pools)
