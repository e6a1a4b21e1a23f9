"""BERT-shaped models on a CPU, doing less than their own forward pass.

Sequences lie end to end with no padding, and the top layer computes only the tokens that are read out.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from ctxsim.indexer.encoders.batches import Batch

Projection = Callable[[torch.Tensor], torch.Tensor]


def can_pack(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class Block:
    def __init__(self, layer: Any, heads: int) -> None:
        attention = layer.attention
        self.heads = heads
        self.projections: dict[str, Projection] = {
            "query": attention.self.query,
            "key": attention.self.key,
            "value": attention.self.value,
            "mix": attention.output.dense,
            "expand": layer.intermediate.dense,
            "shrink": layer.output.dense,
        }
        self.activation = layer.intermediate.intermediate_act_fn
        self.first_norm, self.second_norm = attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(self, asking: torch.Tensor, tokens: torch.Tensor, shapes: list[tuple[int, int]]) -> torch.Tensor:
        """New states for `asking`, some or all of `tokens`. `shapes` counts both in each sequence."""
        project = self.projections
        attended = self._attend(project["query"](asking), project["key"](tokens), project["value"](tokens), shapes)
        states = self.first_norm(project["mix"](attended).add_(asking))
        return self.second_norm(project["shrink"](self.activation(project["expand"](states))).add_(states))

    def _attend(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, shapes: list[tuple[int, int]]
    ) -> torch.Tensor:
        attended = torch.empty_like(queries)
        query_start = key_start = 0
        for (asking, length), run in groupby(shapes):
            count = len(list(run))
            query_rows = slice(query_start, query_start := query_start + count * asking)
            key_rows = slice(key_start, key_start := key_start + count * length)
            query, key, value, result = (
                part.view(count, -1, self.heads, part.shape[1] // self.heads).transpose(1, 2)
                for part in (queries[query_rows], keys[key_rows], values[key_rows], attended[query_rows])
            )
            result.copy_(scaled_dot_product_attention(query, key, value))
        return attended


class PackedNetwork:
    padded = False

    def __init__(self, model: Any, top: int) -> None:
        self.embeddings = model.embeddings
        self.blocks = [Block(layer, model.config.num_attention_heads) for layer in model.encoder.layer[:top]]

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        tokens = self.embeddings(input_ids=batch.ids, token_type_ids=batch.types)[batch.mask.bool()]
        starts = torch.tensor([0, *batch.lengths[:-1]]).cumsum(0)
        read = starts[batch.read_sequences] + batch.read_positions
        states = [tokens[read]]
        for block in self.blocks[: max(top - 1, 0)]:
            tokens = block(tokens, tokens, list(zip(batch.lengths, batch.lengths, strict=True)))
            states.append(tokens[read])
        if top:
            shapes = list(zip(map(len, batch.read), batch.lengths, strict=True))
            states.append(self.blocks[top - 1](states[-1], tokens, shapes))
        return states
