"""8-bit matrix products for the packed network, on oneDNN.

Plain dynamic quantisation gives a whole batch one scale, which a few outlying tokens and dimensions then set. Here
each dimension is centred and smoothed, from fixed reference text, and each token has a scale of its own. So a
vector does not depend on what else is in its batch.
"""

from collections.abc import Callable
from typing import Any

import torch

from ctxsim.indexer.encoders.networks.packed import PackedNetwork

# Processors without VNNI add two products in 16 bits, which larger weights would saturate.
LARGEST_WEIGHT = 63
LARGEST_INPUT = 127
ZERO_POINT = 128
MOST_BYTES_COPIED = 200 * 2**20


def is_available() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class Int8Linear:
    def __init__(self, linear: Any, sample: torch.Tensor) -> None:
        centre, weight = sample.mean(dim=0), linear.weight
        # The square root shares each dimension's range evenly between the inputs and the weights.
        spread = sample.std(dim=0)
        smoothing = ((spread + 0.1 * spread.mean() + 1e-12) / (weight.square().mean(dim=0).sqrt() + 1e-12)).sqrt()
        self.shift, self.stretch = -centre / smoothing, 1 / smoothing
        self.bias = linear(centre)
        weight = weight * smoothing
        self.weight_scales = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
        rounded = (weight / self.weight_scales[:, None]).round().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.weight_zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, tokens: torch.Tensor) -> torch.Tensor:
        smoothed = torch.addcmul(self.shift, tokens, self.stretch)
        scales = torch.maximum(smoothed.amax(dim=1), -smoothed.amin(dim=1)).clamp_(min=1e-12)[:, None] / LARGEST_INPUT
        rounded = smoothed.mul_(1 / scales).add_(ZERO_POINT + 0.5).to(torch.uint8)
        inputs, weights = (rounded, 1.0, ZERO_POINT), (self.weight, self.weight_scales, self.weight_zeros)
        product = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, None, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self.bias, product, scales, out=product)


def quantise(network: PackedNetwork, run_reference_text: Callable[[], object]) -> None:
    """Each projection replaces itself when the reference text first reaches it."""

    def calibrating(projections: dict[str, Any], name: str) -> Callable[[torch.Tensor], torch.Tensor]:
        linear = projections[name]

        def project(tokens: torch.Tensor) -> torch.Tensor:
            projections[name] = Int8Linear(linear, tokens)
            return linear(tokens)

        return project

    for block in network.blocks:
        block.projections.update({name: calibrating(block.projections, name) for name in block.projections})
    run_reference_text()
    _release_checkpoint(network)


def _release_checkpoint(network: PackedNetwork) -> None:
    """Its file stays in memory while any weight is mapped from it. Only a huge vocabulary would cost more to copy."""
    modules = [
        network.embeddings,
        *(norm for block in network.blocks for norm in (block.first_norm, block.second_norm)),
    ]
    weights = [weight for module in modules for weight in module.parameters()]
    if sum(weight.nbytes for weight in weights) <= MOST_BYTES_COPIED:
        for weight in weights:
            weight.data = weight.data.clone()
