"""Inference-only Transformer-XL (Dai et al., 2019), which transformers no longer has.

Each text starts from an all-zero memory, as it did in transformers 4.35. Zero memory has zero keys and values, yet it
takes a share of the softmax through its positions. So attention is scored by distance, and no memory is ever built.
"""

from typing import Any

import torch
from torch.nn.functional import layer_norm, linear, relu

from ctxsim.indexer.encoders.batches import Batch
from ctxsim.query.api.errors import ModelError


class TransformerXL:
    padded = True

    def __init__(
        self, config: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device, dtype: torch.dtype
    ) -> None:
        if config.get("pre_lnorm") or config.get("attn_type") or (config["same_length"] and not config["mem_len"]):
            raise ModelError("only Transformer-XL models laid out like transfo-xl-wt103 are supported")
        self.config = config
        self.weights = {name: weight.to(device, dtype) for name, weight in weights.items()}

    def states(self, batch: Batch, top: int) -> list[torch.Tensor]:
        hidden = self._embed(batch.ids)
        reach = self.config["mem_len"] + (0 if self.config["same_length"] else hidden.shape[1])
        positions = self._sinusoids(reach).to(hidden)
        states = [hidden[batch.read_sequences, batch.read_positions]]
        for number in range(top):
            prefix = f"layers.{number}."
            layer = {name.removeprefix(prefix): w for name, w in self.weights.items() if name.startswith(prefix)}
            hidden = self._normalise(hidden + self._attend(hidden, positions, layer), layer, "dec_attn")
            inner = relu(linear(hidden, layer["pos_ff.CoreNet.0.weight"], layer["pos_ff.CoreNet.0.bias"]))
            outer = linear(inner, layer["pos_ff.CoreNet.3.weight"], layer["pos_ff.CoreNet.3.bias"])
            hidden = self._normalise(hidden + outer, layer, "pos_ff")
            states.append(hidden[batch.read_sequences, batch.read_positions])
        return states

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        """Rarer words lie in later, narrower tables, each projected to the model's width."""
        width = self.config["d_model"]
        embedded = self.weights["word_emb.emb_layers.0.weight"].new_zeros((*ids.shape, width))
        first = 0
        for band in range(1 if self.config["div_val"] == 1 else len(self.config["cutoffs"]) + 1):
            table = self.weights[f"word_emb.emb_layers.{band}.weight"]
            inside = (ids >= first) & (ids < first + len(table))
            rows = table[ids[inside] - first]
            projected = self.config["div_val"] > 1 or table.shape[1] != width
            embedded[inside] = linear(rows, self.weights[f"word_emb.emb_projs.{band}"]) if projected else rows
            first += len(table)
        return embedded * width**0.5

    def _sinusoids(self, reach: int) -> torch.Tensor:
        width, clamp = self.config["d_model"], self.config["clamp_len"]
        distances = torch.arange(reach).clamp(max=clamp if clamp > 0 else reach)
        angles = distances[:, None] * (1 / 10000 ** (torch.arange(0, width, 2) / width))
        return torch.cat([angles.sin(), angles.cos()], dim=1)

    def _attend(self, hidden: torch.Tensor, positions: torch.Tensor, layer: dict[str, torch.Tensor]) -> torch.Tensor:
        sequences, length, _ = hidden.shape
        heads, size, reach = self.config["n_head"], self.config["d_head"], len(positions)
        projected = linear(hidden, layer["dec_attn.qkv_net.weight"]).view(sequences, length, 3, heads, size)
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        content_bias, position_bias = (
            (layer[f"dec_attn.{name}"] if f"dec_attn.{name}" in layer else self.weights[name])[:, None]
            for name in ("r_w_bias", "r_r_bias")
        )
        position_keys = linear(positions, layer["dec_attn.r_net.weight"]).view(reach, heads, size).permute(1, 2, 0)
        by_distance = ((queries + position_bias) @ position_keys).float() / size**0.5

        index, distance = torch.arange(length, device=hidden.device), torch.arange(reach, device=hidden.device)
        gaps = index[:, None] - index
        on_text = ((queries + content_bias) @ keys.mT).float() / size**0.5
        on_text += by_distance.gather(3, gaps.clamp(0, reach - 1).expand_as(on_text))
        on_text.masked_fill_((gaps < 0) | (gaps >= reach), -torch.inf)
        into_memory = distance - index[:, None]
        on_memory = by_distance.masked_fill_((into_memory < 1) | (into_memory > self.config["mem_len"]), -torch.inf)

        shares = torch.cat([on_text, on_memory.logsumexp(3, keepdim=True)], dim=3).softmax(3)[..., :length]
        mixed = (shares.to(values.dtype) @ values).transpose(1, 2).reshape(sequences, length, heads * size)
        return linear(mixed, layer["dec_attn.o_net.weight"])

    def _normalise(self, hidden: torch.Tensor, layer: dict[str, torch.Tensor], part: str) -> torch.Tensor:
        weight, bias = layer[f"{part}.layer_norm.weight"], layer[f"{part}.layer_norm.bias"]
        return layer_norm(hidden, weight.shape, weight, bias, self.config.get("layer_norm_epsilon", 1e-5))
