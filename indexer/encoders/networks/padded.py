"""Any transformers model, through its own forward pass."""

from contextlib import suppress
from typing import Any

import torch

from ctxsim.indexer.encoders.batches import Batch


class PaddedNetwork:
    padded = True

    def __init__(self, model: Any) -> None:
        self.model = model

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        inputs = {"input_ids": batch.ids, "attention_mask": batch.mask}
        if batch.types is not None:
            inputs["token_type_ids"] = batch.types
        hidden = self.model(**inputs, output_hidden_states=True).hidden_states
        return [layer[batch.read_sequences, batch.read_positions] for layer in hidden[: top + 1]]

    def drop_blocks_above(self, top: int, probe: Batch) -> None:
        """Keep the fewest blocks that leave layers 0 to `top` as they were.

        Some models normalise their last hidden state, and need one block more. Trying is safer than a list of them.
        """
        expected = self.states(probe, top)
        stacks = [
            (parent, name, child)
            for parent in self.model.modules()
            for name, child in parent.named_children()
            if isinstance(child, torch.nn.ModuleList) and len(child) == self.model.config.num_hidden_layers
        ]
        for parent, name, blocks in stacks[:1]:
            for kept in range(max(top, 1), min(top + 2, len(blocks))):
                setattr(parent, name, blocks[:kept])
                with suppress(IndexError):
                    states = self.states(probe, top)
                    if len(states) == len(expected) and all(map(torch.equal, states, expected)):
                        return
            setattr(parent, name, blocks)
