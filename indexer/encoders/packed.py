"""BERT-shaped models on a CPU, doing less than their own forward pass.

Sequences lie end to end with no padding, and the top layer computes only the tokens that are read out.
"""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention

from ctxsim.indexer.encoders.batches import Batch

Projection = Callable[[torch.Tensor], torch.Tensor]


def can_pack(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class Run(NamedTuple):
    """Adjacent sequences of one shape, which attend in one call. `bias` is (sequences, heads, queries, keys)."""

    sequences: int
    query_rows: slice
    key_rows: slice
    bias: torch.Tensor | None


def runs_of(asking: Iterable[int], lengths: list[int], positions: torch.Tensor, bias: torch.Tensor | None) -> list[Run]:
    """`asking` counts each sequence's queries, and `positions` has the position of each query in its sequence."""
    runs, query_start, key_start = [], 0, 0
    for (queries, keys), alike in groupby(zip(asking, lengths, strict=True)):
        count = len(list(alike))
        query_rows = slice(query_start, query_start := query_start + count * queries)
        key_rows = slice(key_start, key_start := key_start + count * keys)
        own = None if bias is None else bias[:, positions[query_rows].view(count, queries), :keys].transpose(0, 1)
        runs.append(Run(count, query_rows, key_rows, own))
    return runs


class Block:
    def __init__(self, layer: Any, config: Any) -> None:
        attention = layer.attention
        if config.model_type == "mpnet":
            query, key, value, mix = attention.attn.q, attention.attn.k, attention.attn.v, attention.attn.o
            self.first_norm = attention.LayerNorm
        else:
            query, key, value = attention.self.query, attention.self.key, attention.self.value
            mix, self.first_norm = attention.output.dense, attention.output.LayerNorm
        self.heads = config.num_attention_heads
        self.projections: dict[str, Projection] = {
            "query": query,
            "key": key,
            "value": value,
            "mix": mix,
            "expand": layer.intermediate.dense,
            "shrink": layer.output.dense,
        }
        self.activation = layer.intermediate.intermediate_act_fn
        self.second_norm = layer.output.LayerNorm

    def __call__(self, asking: torch.Tensor, tokens: torch.Tensor, runs: list[Run]) -> torch.Tensor:
        """New states for `asking`, some or all of `tokens`."""
        project = self.projections
        attended = self._attend(project["query"](asking), project["key"](tokens), project["value"](tokens), runs)
        states = self.first_norm(project["mix"](attended).add_(asking))
        return self.second_norm(project["shrink"](self.activation(project["expand"](states))).add_(states))

    def _attend(self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, runs: list[Run]) -> torch.Tensor:
        attended = torch.empty_like(queries)
        for count, query_rows, key_rows, bias in runs:
            query, key, value, result = (
                part.view(count, -1, self.heads, part.shape[1] // self.heads).transpose(1, 2)
                for part in (queries[query_rows], keys[key_rows], values[key_rows], attended[query_rows])
            )
            result.copy_(scaled_dot_product_attention(query, key, value, attn_mask=bias))
        return attended


class PackedNetwork:
    padded = False

    def __init__(self, model: Any, top: int) -> None:
        self.embeddings = model.embeddings
        self.blocks = [Block(layer, model.config) for layer in model.encoder.layer[:top]]
        # MPNet adds a bias for the distance between two tokens. Only that part of its encoder is kept.
        self._encoder = model.encoder if model.config.model_type == "mpnet" else None
        del model.encoder.layer

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        is_token = batch.mask.bool()
        tokens = self.embeddings(input_ids=batch.ids, token_type_ids=batch.types)[is_token]
        bias = self._encoder.compute_position_bias(batch.ids[:1])[0] if self._encoder else None
        starts = torch.tensor([0, *batch.lengths[:-1]]).cumsum(0)
        read = starts[batch.read_sequences] + batch.read_positions
        states = [tokens[read]]
        runs = runs_of(batch.lengths, batch.lengths, is_token.nonzero()[:, 1], bias)
        for block in self.blocks[: max(top - 1, 0)]:
            tokens = block(tokens, tokens, runs)
            states.append(tokens[read])
        if top:
            runs = runs_of(map(len, batch.read), batch.lengths, batch.read_positions, bias)
            states.append(self.blocks[top - 1](states[-1], tokens, runs))
        return states
