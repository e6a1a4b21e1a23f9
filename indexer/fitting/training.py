"""Training a sense space's two maps. As a program it takes an .npz of Examples, one to write, and a device."""

import sys

import numpy as np
import torch
from torch.nn.functional import dropout, normalize

from ctxsim.indexer.encoders.loading import choose_device
from ctxsim.query.wordnet.senses import CATEGORIES

RANK = 256
EPOCHS = 4
LEARNING_RATE = 0.001
DROPOUT = 0.2
SCALE = 20
# A batch is runs of one word's uses. They share their candidates, which makes a pass five times faster.
USES_IN_A_RUN, USES_IN_A_BATCH = 8, 512
# Contrasting a use with other words' senses and uses too keeps different words comparable.
OTHER_WORDS_WEIGHT = 0.3
EXCLUDED = -1e4


class Maps(torch.nn.Module):
    """Both start as the uses' principal components, so that what training leaves alone keeps its plain similarity."""

    def __init__(self, uses: torch.Tensor, glosses: torch.Tensor) -> None:
        super().__init__()
        self.use_mean, self.sense_mean = uses.mean(dim=0), glosses.mean(dim=0)
        covariance = torch.cov(uses.T).cpu()
        components = torch.linalg.eigh(covariance).eigenvectors[:, -RANK:].contiguous().to(uses.device)
        self.use_map = torch.nn.Parameter(components.clone())
        self.sense_map = torch.nn.Parameter(torch.cat([components, components]) / 2)
        self.category_shifts = torch.nn.Parameter(components.new_zeros(CATEGORIES, components.shape[1]))

    def embed_uses(self, uses: torch.Tensor) -> torch.Tensor:
        return normalize(_dropout(uses - self.use_mean) @ self.use_map)

    def embed_senses(self, glosses: torch.Tensor, categories: torch.Tensor) -> torch.Tensor:
        return normalize(_dropout(glosses - self.sense_mean) @ self.sense_map + self.category_shifts[categories])

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = {"use_mean": self.use_mean, "sense_mean": self.sense_mean, **dict(self.named_parameters())}
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def _dropout(vectors: torch.Tensor) -> torch.Tensor:
    """Dropout with one mask for the batch. One for each row would take most of the time."""
    return vectors * dropout(vectors.new_ones(vectors.shape[1]), DROPOUT)


def _cross_entropy(logits: torch.Tensor, is_right: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, where any of several answers may be right. Rows with none count for nothing."""
    losses = logits.logsumexp(dim=1) - logits.masked_fill(~is_right, EXCLUDED).logsumexp(dim=1)
    has_answer = is_right.any(dim=1)
    return losses[has_answer].sum() / has_answer.sum().clamp(min=1)


def _loss(maps: Maps, data: dict[str, torch.Tensor], batch: torch.Tensor) -> torch.Tensor:
    candidates, is_right, answers = data["candidates"][batch], data["is_right"][batch], data["answers"][batch]
    senses, columns = candidates.clamp(min=0).unique(return_inverse=True)
    uses = maps.embed_uses(data["uses"][batch])
    to_senses = SCALE * uses @ maps.embed_senses(data["glosses"][senses], data["categories"][senses]).T
    to_candidates = to_senses.gather(1, columns).masked_fill(candidates < 0, EXCLUDED)
    to_entry = to_candidates.masked_fill(~data["is_same_entry"][batch], EXCLUDED)
    to_uses = (SCALE * uses @ uses.T).fill_diagonal_(EXCLUDED)
    is_same_sense = (answers[:, None] == answers).fill_diagonal_(False)
    within_words = (_cross_entropy(to_candidates, is_right) + _cross_entropy(to_entry, is_right)) / 2
    across_words = _cross_entropy(to_senses, answers[:, None] == senses) + _cross_entropy(to_uses, is_same_sense)
    return within_words + OTHER_WORDS_WEIGHT * across_words


def _batches(entries: torch.Tensor) -> tuple[torch.Tensor, ...]:
    runs = (entries.double() + torch.rand(len(entries))).argsort().split(USES_IN_A_RUN)
    return torch.cat([runs[position] for position in torch.randperm(len(runs)).tolist()]).split(USES_IN_A_BATCH)


def train(examples: dict[str, np.ndarray], device: torch.device) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    arrays = examples | {"glosses": np.hstack(list(examples["glosses"]))}
    data = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
    entries = data["candidates"].where(data["is_same_entry"], len(data["glosses"])).amin(dim=1).cpu()
    batches = [batch for _ in range(EPOCHS) for batch in _batches(entries)]
    maps = Maps(data["uses"], data["glosses"])
    optimiser = torch.optim.Adam(maps.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 * (1 - step / len(batches))))
    for batch in batches:
        optimiser.zero_grad()
        _loss(maps, data, batch.to(device)).backward()
        optimiser.step()
        schedule.step()
    return maps.arrays()


if __name__ == "__main__":
    given, made, device_name = sys.argv[1:]
    np.savez(made, allow_pickle=False, **train(dict(np.load(given)), choose_device(device_name)))
