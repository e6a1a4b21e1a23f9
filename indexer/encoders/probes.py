"""What a loaded model does with a few made-up tokens. Configs do not say such things reliably."""

from typing import NamedTuple

import torch

from ctxsim.indexer.encoders.alignment import Passes
from ctxsim.indexer.encoders.batches import Batch, Network
from ctxsim.query.errors import ModelError

TOKENS, OTHER_TOKEN = [5, 6, 7], 8
SIGNATURE_LENGTH = 32
# Of what another token changes in its own state. A mixture of experts groups its tokens anew, and so rounds otherwise.
LARGEST_ROUNDING = 1e-4


class Behaviour(NamedTuple):
    """A model that `reads_padding` would make a vector depend on the other texts in its batch."""

    width: int
    left_to_right: bool
    reads_padding: bool
    signature: list[float]


def probe_batch(device: torch.device, sequences: tuple[list[int], ...] = (TOKENS,), pad_id: int = 0) -> Batch:
    """It reads out the first three tokens of each sequence."""
    return Batch(Passes.of_lists(sequences, [range(len(TOKENS))] * len(sequences)), pad_id, device)


def behaviour_of(network: Network, depth: int, device: torch.device, pad_id: int) -> Behaviour:
    """States are only compared between inputs of one shape, which round alike in any precision."""
    layers = network.states(probe_batch(device, (TOKENS, [*TOKENS[:-1], OTHER_TOKEN])), depth)
    if len(layers) != depth + 1 or len({layer.shape for layer in layers}) != 1:
        raise ModelError("its hidden states are not one vector of one width for each token and layer")
    states, altered = layers[-1].float().chunk(2)
    share = max(LARGEST_ROUNDING, 4 * torch.finfo(layers[-1].dtype).eps)
    rounding = share * torch.dist(states[-1], altered[-1])
    left_to_right = bool(torch.dist(states[:-1], altered[:-1]) <= rounding)
    # Padding comes after a text, where a left-to-right model cannot read it.
    reads_padding = not left_to_right and bool(_change_by_padding(network, depth, device, pad_id) > rounding)
    signature = [round(value, 4) for value in states[1, :SIGNATURE_LENGTH].nan_to_num().tolist()]
    return Behaviour(states.shape[1], left_to_right, reads_padding, signature)


def _change_by_padding(network: Network, depth: int, device: torch.device, pad_id: int) -> torch.Tensor:
    batches = (probe_batch(device, (TOKENS * 2, TOKENS), filler) for filler in (pad_id, OTHER_TOKEN))
    padded, otherwise_padded = (network.states(batch, depth)[-1].float() for batch in batches)
    return torch.dist(padded, otherwise_padded)
