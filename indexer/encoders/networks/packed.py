"""BERT-shaped models, doing less than their own forward pass.

Sequences lie end to end with no padding, and the top layer computes only the tokens that are read out. Attention
needs no mask, so on CUDA it can use the flash kernel.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from ctxsim.indexer.encoders.batches import Batch
from ctxsim.query.records import arrays

Linear = Callable[[torch.Tensor], torch.Tensor]
# For so many, as in one short pair, MKL multiplies a quarter faster with the weights on the left.
FEW_TOKENS = range(8, 33) if torch.backends.mkl.is_available() else range(0)


def can_pack(config: Any) -> bool:
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class SameShape(NamedTuple):
    """Adjacent sequences of one shape, which attend in one call. `bias` is (sequences or 1, heads, queries, keys)."""

    sequences: int
    query_rows: slice
    key_rows: slice
    bias: torch.Tensor | None


def _runs_of(
    lengths: np.ndarray, query_counts: np.ndarray, positions: torch.Tensor | None, bias: torch.Tensor | None
) -> list[SameShape]:
    """`positions` has each query's position in its sequence. With None, every token is a query."""
    query_bounds, key_bounds = arrays.bounds_of(query_counts).tolist(), arrays.bounds_of(lengths).tolist()
    found = []
    for first, stop in pairwise(arrays.runs(lengths).tolist()):
        query_rows, keys = slice(query_bounds[first], query_bounds[stop]), int(lengths[first])
        if bias is None:
            run_bias = None
        elif positions is None:
            run_bias = bias[None, :, :keys, :keys]
        else:
            run_bias = bias[:, positions[query_rows].view(stop - first, -1), :keys].transpose(0, 1)
        found.append(SameShape(stop - first, query_rows, slice(key_bounds[first], key_bounds[stop]), run_bias))
    return found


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
        self.projections: dict[str, Linear] = {
            "query": query,
            "key": key,
            "value": value,
            "mix": mix,
            "expand": layer.intermediate.dense,
            "shrink": layer.output.dense,
        }
        self.activation = layer.intermediate.intermediate_act_fn
        self.second_norm = layer.output.LayerNorm

    def __call__(self, selected: torch.Tensor, tokens: torch.Tensor, runs: list[SameShape]) -> torch.Tensor:
        """New states for `selected`, some or all of `tokens`."""
        project = self._project
        attended = self._attend(project("query", selected), project("key", tokens), project("value", tokens), runs)
        states = self.first_norm(project("mix", attended).add_(selected))
        return self.second_norm(project("shrink", self.activation(project("expand", states))).add_(states))

    def _project(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        linear = self.projections[name]
        if len(tokens) in FEW_TOKENS and tokens.is_cpu and isinstance(linear, torch.nn.Linear):
            return torch.addmm(linear.bias[:, None], linear.weight, tokens.T).T.contiguous()
        return linear(tokens)

    def _attend(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, runs: list[SameShape]
    ) -> torch.Tensor:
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
        tokens = self.embeddings(input_ids=batch.ids, token_type_ids=batch.types)
        tokens = tokens.flatten(0, 1).index_select(0, batch.token_rows)
        bias = self._encoder.compute_position_bias(batch.ids[:1])[0] if self._encoder else None
        states = [tokens.index_select(0, batch.read_rows)]
        among_all = _runs_of(batch.lengths, batch.lengths, None, bias)
        for block in self.blocks[: max(top - 1, 0)]:
            tokens = block(tokens, tokens, among_all)
            states.append(tokens.index_select(0, batch.read_rows))
        if top:
            read_out = _runs_of(batch.lengths, batch.read_counts, batch.read_positions, bias)
            states.append(self.blocks[top - 1](states[-1], tokens, read_out))
        return states
