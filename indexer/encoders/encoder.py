"""One loaded model, turning jobs into shards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import torch
import transformers

from ctxsim.indexer.encoders import handling
from ctxsim.indexer.encoders.alignment import Passes, PassPlan, plan_passes
from ctxsim.indexer.encoders.batches import (
    Batch,
    Network,
    TokenBudget,
    count_under_budget,
    pooling_device,
    sent,
    start_fetching,
)
from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelFacts, ModelRequest
from ctxsim.indexer.encoders.loading import (
    MEMORY_FIX,
    Checkpoint,
    adapted_precision,
    cannot_load,
    choose_device,
    is_out_of_memory,
    make_current,
    usual_precision,
)
from ctxsim.indexer.encoders.marked import marking_of, plan_marked
from ctxsim.indexer.encoders.models import usual_marks
from ctxsim.indexer.encoders.networks import int8
from ctxsim.indexer.encoders.networks.packed import PackedNetwork, can_pack
from ctxsim.indexer.encoders.networks.padded import PaddedNetwork
from ctxsim.indexer.encoders.probes import Behaviour, behaviour_of, probe_batch
from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.indexer.encoders.tokenizer import Tokenizer, with_prefix
from ctxsim.query.errors import InputError, ModelError
from ctxsim.query.records.arrays import Ragged
from ctxsim.query.records.targets import Targets
from ctxsim.query.store.shards import Shard
from ctxsim.query.vectors.projection import Projection, quantised

CPU = torch.device("cpu")
# A larger model is not loaded a second time to be probed.
MOST_WEIGHTS_RELOADED = 10**9
# 1,024 tokens of BERT-base, which stay within a CPU's caches. A narrower model takes more.
CPU_TOKEN_BUDGET, CPU_BUDGET_WIDTH = 1024, 768
NARROWEST_THREADED = 128
MPS_TOKEN_BUDGET = 4096
LARGEST_CUDA_TOKEN_BUDGET = 65536


class Encoder:
    @torch.no_grad()
    def __init__(self, request: ModelRequest) -> None:
        self.name = request.name
        self.device = choose_device(request.device)
        if self.device.type == "cuda":
            # cuDNN's attention makes a plan for each new shape, and nearly every batch has one.
            torch.backends.cuda.enable_cudnn_sdp(False)
        marks = usual_marks(request.name) if request.marks is None else request.marks
        if marks and request.prefix:
            raise InputError(f"{self.name} reads marks, and takes no --prefix. Leave it out.")
        try:
            checkpoint = Checkpoint(request)
            named = request.precision
            if named == "auto":
                named = usual_precision(self.device, checkpoint.config)
            precision = adapted_precision(named, self.device) if request.is_inherited else named
            self.network, tokenizer, depth = self._load(checkpoint, precision)
            self.tokenizer = with_prefix(tokenizer, request.prefix)
            self._marking = marking_of(marks, checkpoint, tokenizer) if marks else None
            layers = tuple(sorted(request.layers or range(depth + 1)))
            if layers[-1] > depth:
                raise InputError(f"{self.name} has layers 0 to {depth}, so --layers cannot include {layers[-1]}.")
            behaviour = self._probe(checkpoint, depth, precision)
            steps = self._handling(behaviour)
            self._optimise(layers[-1], precision)
        except InputError:
            raise
        except Exception as error:
            raise cannot_load(self.name, error) from error
        self.facts = ModelFacts(
            revision=checkpoint.revision,
            precision=named,
            layers=layers,
            depth=depth,
            width=behaviour.width,
            left_to_right=behaviour.left_to_right,
            device=str(self.device),
            libraries={"torch": str(torch.__version__), "transformers": transformers.__version__},
            signature=handling.signed(behaviour.signature, steps),
            computed_in=[precision],
            marks=marks,
            prefix=request.prefix,
            handling=steps,
            has_int8=self._has_int8(),
        )
        if request.handling is not None:
            handling.require_alike(self.name, request.handling, self.facts.handling)
        self.budget = TokenBudget(request.token_budget or self._default_budget())

    def _load(self, checkpoint: Checkpoint, precision: str) -> tuple[Network, Tokenizer, int]:
        dtype = torch.float32 if precision == "int8" else getattr(torch, precision)
        if checkpoint.config.get("model_type") == "transfo-xl":
            from ctxsim.indexer.encoders.networks.transfo_xl import TransformerXL, load_tokenizer, load_weights

            network = TransformerXL(checkpoint.config, load_weights(checkpoint), self.device, dtype)
            return network, load_tokenizer(checkpoint), checkpoint.config["n_layer"]
        model = checkpoint.load_model(dtype)
        return PaddedNetwork(model.to(self.device)), checkpoint.load_tokenizer(model), model.config.num_hidden_layers

    def _probe(self, checkpoint: Checkpoint, depth: int, precision: str) -> Behaviour:
        """In float32 where it can be, since half precision can move a signature further than fine-tuning does."""
        network, is_half = self.network, precision in ("float16", "bfloat16")
        if is_half and isinstance(network, PaddedNetwork) and network.model.num_parameters() <= MOST_WEIGHTS_RELOADED:
            with suppress(Exception):  # Some models' own kernels run only on a GPU, and fail elsewhere in any way.
                exact = PaddedNetwork(checkpoint.load_model(torch.float32))
                return behaviour_of(exact, depth, CPU, self.tokenizer.pad_id)
        return behaviour_of(network, depth, self.device, self.tokenizer.pad_id)

    def _handling(self, behaviour: Behaviour) -> list[str]:
        starts_bare = not self._marking and not self.tokenizer.split(["a"]).is_special[0]
        applies = {
            handling.LEFT_TO_RIGHT: behaviour.left_to_right,
            handling.LEAD: behaviour.left_to_right and starts_bare,
            handling.UNPADDED: behaviour.reads_padding,
            handling.LOWER_CASE: self.tokenizer.adds_lower_case,
        }
        pooling = handling.folder_pooling(self.name) if self._marking else []
        return [step for step in applies if applies[step]] + pooling

    def _has_int8(self) -> bool:
        return isinstance(self.network, PackedNetwork) and self.device.type == "cpu" and int8.is_available()

    def _optimise(self, top: int, precision: str) -> None:
        if isinstance(self.network, PaddedNetwork):
            if self.device.type != "mps" and can_pack(self.network.model.config):
                self.network = PackedNetwork(self.network.model, top)
            else:
                self.network.drop_blocks_above(top, probe_batch(self.device))
        if precision != "int8":
            return
        if not (isinstance(self.network, PackedNetwork) and self._has_int8()):
            raise InputError(
                "--precision int8 is for BERT, RoBERTa, XLM-R and MPNet on an x86 CPU, "
                f"not for {self.name} on {self.device}. Leave --precision out."
            )
        # Every token is read out, so that the top layer is calibrated as it would be below another.
        passes = plan_passes(reference_targets("en"), self.tokenizer, left_to_right=False).passes
        outputs = Ragged(np.arange(len(passes)), np.arange(len(passes) + 1))
        passes = replace(passes, outputs=outputs, pools=Ragged(passes.ids.positions, passes.ids.bounds))
        batch = Batch(passes, self.tokenizer.pad_id, self.device)
        int8.quantise(self.network, lambda: self.network.states(batch, top))

    def _default_budget(self) -> int:
        if self.device.type == "cpu":
            return CPU_TOKEN_BUDGET * max(1, CPU_BUDGET_WIDTH // self.facts.width)
        if self.device.type == "mps":
            return MPS_TOKEN_BUDGET
        free, _ = torch.cuda.mem_get_info(self.device)
        # Every layer's states, and the widest intermediates, at four bytes each; half the card stays spare.
        bytes_per_token = (self.facts.layers[-1] + 16) * self.facts.width * 4
        return max(512, min(LARGEST_CUDA_TOKEN_BUDGET, free // 2 // bytes_per_token))

    def plan(self, targets: Targets) -> PassPlan:
        """It needs no device, and several threads may plan at once."""
        if self._marking:
            return plan_marked(targets, self.tokenizer, self._marking)
        return plan_passes(targets, self.tokenizer, self.facts.left_to_right)

    def encode(self, job: Job, advance: Callable[[float], None] = lambda share: None) -> Encoded:
        """All three steps in turn. An EncodingWorker overlaps them."""
        return self.start(job, self.plan(job.targets), advance)()

    @torch.inference_mode()
    def start(self, job: Job, plan: PassPlan, advance: Callable[[float], None]) -> Callable[[], Encoded]:
        """Hand a planned job's batches to the device. Returns a function that waits for their vectors.

        `advance` is called with each batch's share of the job.
        """
        if not len(plan.rows):
            return lambda: Encoded(Shard(plan.rows, np.empty((0, 0, 0))), plan.failures)
        make_current(self.device)
        # Where the device has no room for the job's vectors beside a batch, they are gathered on the host instead.
        for place, report in ((pooling_device(self.device), advance), (CPU, lambda share: None)):
            try:
                return self._start(job, plan, place, report)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            self._release_memory()
        raise ModelError(f"{self.name} runs out of memory on {self.device}, even with one text at a time. {MEMORY_FIX}")

    def _start(
        self, job: Job, plan: PassPlan, place: torch.device, advance: Callable[[float], None]
    ) -> Callable[[], Encoded]:
        with _threads_for(self.facts.width):
            vectors = self._run(plan.passes, job, place, advance)
            largest = torch.stack(vectors.aminmax()).abs().max()
            narrow = quantised(vectors).to(torch.int16) if job.projection else vectors.half()
        wait = start_fetching(narrow, largest)
        return lambda: Encoded(Shard(plan.rows, self._for_storage(vectors, *wait())), plan.failures)

    def _on_device(self, projection: Projection | None) -> Projection | None:
        if projection is None:
            return None
        device = pooling_device(self.device)
        statistics, *use_map = (sent(array, device) for array in (projection.statistics, *projection.use_map))
        return Projection(projection.layers, statistics, tuple(use_map))

    def _run(self, passes: Passes, job: Job, place: torch.device, advance: Callable[[float], None]) -> torch.Tensor:
        """(layers, outputs, width), or one layer of embeddings. Longest first, so that a batch pads little."""
        lengths, projection, vectors = passes.ids.sizes, self._on_device(job.projection), None
        waiting = np.argsort(-lengths, kind="stable")
        while len(waiting):
            count = self._batch_size(lengths[waiting])
            batch = passes.take(waiting[:count])
            if (pooled := self._try_batch(batch, job.layers, projection)) is None:
                if len(batch) == 1:
                    raise MemoryError
                self.budget.note_failure(len(batch.ids.values))
                self._release_memory()
                continue
            self.budget.note_success()
            if vectors is None:
                vectors = pooled.new_empty((len(pooled), len(passes.pools), pooled.shape[2]), device=place)
            vectors.index_copy_(1, sent(batch.outputs.values, place), pooled.to(place))
            waiting = waiting[count:]
            advance(len(batch.ids.values) / len(passes.ids.values))
        assert vectors is not None
        return vectors

    def _batch_size(self, lengths: np.ndarray) -> int:
        if handling.UNPADDED in self.facts.handling:
            lengths = lengths[lengths == lengths[0]]
        return min(len(lengths), count_under_budget(lengths, self.budget.tokens, self.network.padded))

    def _try_batch(self, passes: Passes, layers: Sequence[int], projection: Projection | None) -> torch.Tensor | None:
        """None if memory ran out. Returning lets go of the failed batch's tensors before the next try."""
        try:
            batch = Batch(passes, self.tokenizer.pad_id, self.device)
            states = self.network.states(batch, layers[-1])
            pooled = (batch.pool(states[layer]) for layer in layers)
            return projection.embed(map(_as_stored, pooled))[None] if projection else torch.stack(list(pooled))
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            return None

    def _release_memory(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.empty_cache()

    def _for_storage(self, vectors: torch.Tensor, narrow: np.ndarray, largest: np.ndarray) -> np.ndarray:
        """In 16 bits, unless that overflows."""
        if not np.isfinite(largest):
            [precision] = self.facts.computed_in
            wider = "bfloat16 or float32" if precision == "float16" else "float32"
            fix = "Check its weights" if precision == "float32" else f"Build with --precision {wider}"
            raise ModelError(f"{self.name} gives infinite or NaN vectors in {precision}. {fix}.")
        return vectors.cpu().numpy() if largest > np.finfo(np.float16).max else narrow


@contextmanager
def _threads_for(width: int) -> Iterator[None]:
    """A narrow model's steps are too short to share out, and waiting threads would take the tokenizer's cores."""
    usual = torch.get_num_threads()
    if width >= NARROWEST_THREADED or usual == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def _as_stored(layer: torch.Tensor) -> torch.Tensor:
    """Rounded as a shard would have it, so that an embedding is the same whether or not its layers are kept."""
    rounded = layer.half().float()
    return rounded.where(rounded.isfinite(), layer)
