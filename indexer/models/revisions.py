"""What identifies a model's weights, without loading them."""

from pathlib import Path

from ctxsim.query.store.files import checksum, digest

FOLDER_PREFIX = "files:"
MODEL_FILE_SUFFIXES = {".json", ".safetensors", ".bin", ".txt", ".model", ".pkl", ".py"}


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
