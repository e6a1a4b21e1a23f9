"""A model's files, from a folder or the Hugging Face hub, and why they cannot be had."""

from collections.abc import Iterator
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from ctxsim.query.api.errors import CtxsimError, ModelError, first_line


def model_file(model: str, name: str, revision: str | None) -> Path | None:
    """None where the model has no such file."""
    if Path(model).is_dir():
        return path if (path := Path(model, name)).is_file() else None
    try:
        return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError:
        if huggingface_hub.try_to_load_from_cache(model, name, revision=revision):  # Known to be absent.
            return None
        raise


def cannot_load(model: str, error: Exception) -> ModelError:
    if "trust_remote_code" in str(error):
        return ModelError(f"{model} needs to run code of its own. If you trust it, pass --trust-remote-code.")
    return ModelError(f"Cannot load {model}: {_cause(model, error)}")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _cause(model: str, error: Exception) -> str:
    def caused_by(kind: type) -> BaseException | None:
        return next((one for one in _chain(error) if isinstance(one, kind)), None)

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
