"""What is known of a model without loading it: its weights' revision, and the marks or the prefix that it reads."""

from pathlib import Path, PurePath

from ctxsim.query.errors import InputError
from ctxsim.query.store.files import checksum, digest

FOLDER_PREFIX = "files:"
MODEL_FILE_SUFFIXES = {".json", ".safetensors", ".bin", ".txt", ".model", ".pkl", ".py"}

# By the last part of the name, so that a copy in a folder is known too.
KNOWN_MARKS = {"xl-lexeme": "<t> </t>", "xl-durel": "<t> </t>"}


def folder_revision(name: str) -> str | None:
    """A digest of a local model's files, or None where `name` is no folder."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return None
    # The older sentence-transformers layout keeps the model in a sub-folder.
    is_nested = (folder / "modules.json").exists() and not (folder / "config.json").exists()
    found = [*folder.iterdir(), *(folder.glob("*/*") if is_nested else ())]
    files = sorted(file for file in found if file.is_file() and file.suffix in MODEL_FILE_SUFFIXES)
    return FOLDER_PREFIX + digest([(file.relative_to(folder).as_posix(), checksum(file)) for file in files])


def usual_marks(model: str) -> str:
    return KNOWN_MARKS.get(PurePath(model).name.lower(), "")


def check_framing(marks: str | None, prefix: str | None, has_model: bool) -> None:
    if not all(isinstance(text, str | None) for text in (marks, prefix)) or (marks and len(marks.split()) != 2):
        raise InputError("--prefix is text, and --marks the two marks with a space between them, as in '<t> </t>'.")
    if (marks, prefix) != (None, None) and not has_model:
        raise InputError("--marks and --prefix say how a model reads. Name it with --model.")
