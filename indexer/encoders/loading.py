"""Loading a model and its tokenizer from the hub or a folder, on a device and in a precision that suit it."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from huggingface_hub import errors
from tokenizers import normalizers

from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.encoders.models import folder_revision
from ctxsim.indexer.encoders.networks import int8
from ctxsim.indexer.encoders.tokenizer import TokenizedTexts, Tokenizer
from ctxsim.query.errors import CtxsimError, InputError, ModelError, first_line
from ctxsim.query.records.arrays import Ragged

# For models that state no limit, or one so high that attention would not fit in memory.
LONGEST_SEQUENCE = 2048
# Their activations overflow in float16, whatever type their weights were saved in.
WIDE_RANGED = ("gemma", "t5", "mt5", "umt5")
SENTENCE_SETTINGS = "sentence_bert_config.json"
MEMORY_FIX = "Free some memory, or use another --device or a smaller model."


def silence_libraries() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def choose_device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind in present if present[kind])
    kind, _, number = name.partition(":")
    if kind not in present or (number and not number.isdigit()):
        raise InputError(f"'{name}' is not a device. Use --device auto, cpu, mps, cuda or cuda:N.")
    if not present[kind] or (kind == "cuda" and int(number or 0) >= torch.cuda.device_count()):
        raise InputError(f"torch finds no {name} device here. Use --device auto or --device cpu.")
    device = torch.device(name)
    make_current(device)
    return device


def make_current(device: torch.device) -> None:
    """For this thread. Streams, pinned memory and questions about bfloat16 all go to CUDA's current device."""
    if device.type == "cuda":
        torch.cuda.set_device(device.index or 0)


class Checkpoint:
    """A model's files, pinned to one revision."""

    def __init__(self, request: ModelRequest) -> None:
        local = folder_revision(request.name)
        self.name = str(Path(request.name).expanduser()) if local else request.name
        self._hub_revision = None if local else request.revision
        self._trust_remote_code = request.trust_remote_code
        self._subfolder = ""
        config = self.file("config.json")
        if config is None and (modules := self.settings("modules.json")):  # An older sentence-transformers layout.
            self._subfolder = modules[0]["path"]
            config = self.file(self.in_subfolder("config.json"))
        if config is not None:
            # The hub's cache names each snapshot's folder after its commit.
            self.revision = local or config.parents[len(Path(self._subfolder).parts)].name
            self._hub_revision = None if local else self.revision
        # transformers would run the base model alone or, where peft is installed, layers that int8 cannot read.
        if self.optional_settings("adapter_config.json") is not None:
            raise ModelError(
                "it has a PEFT adapter. Save `peft.AutoPeftModel.from_pretrained(MODEL).merge_and_unload()` and its "
                "tokenizer to a new folder with `save_pretrained`, and give that folder"
            )
        if config is None:
            raise ModelError("it has no config.json")
        self.config: dict[str, Any] = json.loads(config.read_text(encoding="utf-8"))

    def in_subfolder(self, name: str) -> str:
        """The path of one of the Transformer's own files."""
        return Path(self._subfolder, name).as_posix()

    def file(self, name: str) -> Path | None:
        return _model_file(self.name, name, self._hub_revision)

    def settings(self, name: str) -> Any:
        return json.loads(path.read_text(encoding="utf-8")) if (path := self.file(name)) else None

    def optional_settings(self, name: str) -> Any:
        """Of a file that few Transformers have beside them. A cached model must load offline without asking for it."""
        try:
            return self.settings(self.in_subfolder(name))
        except errors.LocalEntryNotFoundError:
            return None

    @property
    def _options(self) -> dict[str, Any]:
        return {
            "revision": self._hub_revision,
            "subfolder": self._subfolder,
            "trust_remote_code": self._trust_remote_code,
        }

    def load_model(self, dtype: torch.dtype) -> Any:
        # Otherwise transformers asks the hub to convert a .bin checkpoint, and downloads it twice.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        whole, report = transformers.AutoModel.from_pretrained(
            self.name, dtype=dtype, output_loading_info=True, **self._options
        )
        model = _text_encoder(whole)
        # transformers fills missing weights with random numbers, which would give plausible nonsense.
        path = next(name for name, module in whole.named_modules() if module is model)
        lacking = [key for key in report["missing_keys"] if key.startswith((path, "shared."))]
        if missing := [key for key in lacking if not key.startswith("pooler.")]:
            raise ModelError(f"its checkpoint lacks {len(missing)} weights, such as {min(missing)}")
        if unused := _unused_weights(whole, path, report["unexpected_keys"]):
            raise ModelError(
                f"transformers would run it as another model, without {len(unused)} of its weights, such as "
                f"{min(unused)}. Use another model, or pass --trust-remote-code if it brings code that you trust"
            )
        model.config.use_cache = False
        if model.config.model_type == "xlnet":
            model = model.to(dtype)  # Its attention weights are made as float32, whatever was asked for.
        return model.eval()

    def load_tokenizer(self, model: Any) -> Tokenizer:
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, **self._options)
        return _adapt(tokenizer, model, (self.optional_settings(SENTENCE_SETTINGS) or {}).get("do_lower_case", False))


def _text_encoder(model: Any) -> Any:
    """Without its decoder, and without any tower for images or sound."""
    # The config of a T5 encoder that was saved alone denies the decoder, which AutoModel adds all the same.
    if model.config.is_encoder_decoder or (hasattr(model, "encoder") and hasattr(model, "decoder")):
        model = model.get_encoder()
    return next((getattr(model, part) for part in ("language_model", "text_model") if hasattr(model, part)), model)


def _unused_weights(whole: Any, path: str, unexpected: Iterable[str]) -> list[str]:
    """Those inside a block of the text encoder at `path`. A task's head lies outside, and a saved mask is no weight."""
    blocks = tuple(
        f"{name}.{number}."
        for name, stack in whole.get_submodule(path).named_modules(prefix=path)
        if isinstance(stack, torch.nn.ModuleList)
        for number in range(len(stack))
    )
    keys = (key.removeprefix(f"{whole.base_model_prefix}.") for key in unexpected)
    return [key for key in keys if key.startswith(blocks) and key.endswith(".weight")]


def _adapt(tokenizer: Any, model: Any, wants_lower_case: bool) -> Tokenizer:
    if not tokenizer.is_fast:
        raise ModelError("its tokenizer gives no character offsets; convert it to a tokenizer.json")
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError("it has no tokenizer files; save the tokenizer beside the weights")

    # This call also turns off any truncation or padding that was saved with the tokenizer.
    has_types = "token_type_ids" in tokenizer(["a"], truncation=False, padding=False)
    backend = tokenizer.backend_tokenizer
    adds_lower_case = wants_lower_case and backend.encode("The Star").ids != backend.encode("the star").ids
    if adds_lower_case:  # As a normaliser, it keeps the offsets those of the text.
        earlier = [] if backend.normalizer is None else [backend.normalizer]
        backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *earlier])

    def split(texts: list[str]) -> TokenizedTexts:
        # The backend works on all cores and may be shared by threads. transformers would add a dict for each text.
        encodings = backend.encode_batch(texts)
        return TokenizedTexts(
            Ragged.of([encoding.ids for encoding in encodings]),
            _flat(chain.from_iterable(encoding.offsets for encoding in encodings)).reshape(-1, 2),
            _flat(encoding.special_tokens_mask for encoding in encodings) == 1,
            _flat(encoding.type_ids for encoding in encodings) if has_types else None,
        )

    limit = _length_limit(tokenizer, model)
    return Tokenizer(split, tokenizer.unk_token_id, tokenizer.pad_token_id or 0, limit, adds_lower_case)


def _flat(lists: Iterable[Iterable[int]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(lists), np.int64)


def _length_limit(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    # RoBERTa and its kin number positions from after the padding index.
    padding = getattr(getattr(getattr(model, "embeddings", None), "position_embeddings", None), "padding_idx", None)
    if padding is not None:
        positions -= padding + 1
    return int(min(limit for limit in (positions, tokenizer.model_max_length, LONGEST_SEQUENCE) if limit > 0))


def usual_precision(device: torch.device, config: dict[str, Any]) -> str:
    # torch has no Fourier transform in half precision for most lengths.
    if device.type != "cuda" or config.get("model_type") == "fnet":
        return "float32"
    saved_as = {part.get(key) for part in (config, config.get("text_config") or {}) for key in ("dtype", "torch_dtype")}
    needs_range = "bfloat16" in saved_as or config.get("model_type", "").startswith(WIDE_RANGED)
    return adapted_precision("bfloat16" if needs_range else "float16", device)


def adapted_precision(precision: str, device: torch.device) -> str:
    """What to compute in here, to add to vectors that were made in `precision`. Half is many times slower on a CPU."""
    on_cuda = device.type == "cuda"
    suits = {
        "float16": device.type != "cpu",
        "bfloat16": on_cuda and torch.cuda.is_bf16_supported(including_emulation=False),
        "int8": device.type == "cpu" and int8.is_available(),
    }
    return precision if suits.get(precision) else "float32"


def _model_file(model: str, name: str, revision: str | None) -> Path | None:
    """None where the model has no such file."""
    if Path(model).is_dir():
        return path if (path := Path(model, name)).is_file() else None
    cached = huggingface_hub.try_to_load_from_cache(model, name, revision=revision)
    is_known_absent = bool(cached) and not isinstance(cached, str)
    if is_known_absent and revision:  # A commit never gains a file, and an unreachable hub is slow to give up on.
        return None
    try:
        return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError:
        if is_known_absent:
            return None
        raise


def is_out_of_memory(error: BaseException) -> bool:
    return any(
        isinstance(cause, torch.OutOfMemoryError | MemoryError)
        or any(phrase in str(cause).lower() for phrase in ("out of memory", "allocate mem", "alloc_failed"))
        for cause in _causes(error)
    )


def cannot_load(model: str, error: Exception) -> ModelError:
    if "trust_remote_code" in str(error):
        return ModelError(f"{model} needs to run code of its own. If you trust it, pass --trust-remote-code.")
    return ModelError(f"Cannot load {model}: {_explanation(model, error)}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _explanation(model: str, error: Exception) -> str:
    def caused_by(kind: type) -> BaseException | None:
        return next((cause for cause in _causes(error) if isinstance(cause, kind)), None)

    if is_out_of_memory(error):
        return f"memory ran out. {MEMORY_FIX}"
    if caused_by(errors.GatedRepoError):
        return "it is gated. Accept its terms on its page on the Hugging Face hub, and log in with `hf auth login`."
    if caused_by(errors.RevisionNotFoundError):
        return "the hub no longer has the revision that the index was built with. Remove the model, and build it again."
    if caused_by(errors.RepositoryNotFoundError):
        return "no folder has that name, and no model on the hub. Check it, or for a private one run `hf auth login`."
    if caused_by(errors.HFValidationError) or (Path(model).is_absolute() and not Path(model).exists()):
        return "no folder has that name. Check the path, or give a Hugging Face name."
    if isinstance(refusal := caused_by(errors.HfHubHTTPError), errors.HfHubHTTPError):
        status = refusal.response.status_code
        fix = "Check your access with `hf auth login`" if status in (401, 403) else "Try again later"
        return f"the hub answered with status {status}. {fix}, or give a local folder."
    if caused_by(errors.LocalEntryNotFoundError):
        if huggingface_hub.is_offline_mode():
            return "it is not in the cache, and HF_HUB_OFFLINE is set. Unset that, or give a local folder."
        return "it is not in the cache, and the hub cannot be reached. Check the connection, or give a local folder."
    fix = "" if isinstance(error, CtxsimError) else " Check that transformers' AutoModel can run it on text."
    return f"{first_line(error).rstrip('.')}.{fix}"
