"""Which of an index's models a recipe means. A wrong match would give another model's numbers, so doubt is no match."""

from pathlib import Path, PurePath

# A model of these may be named without its owner, or be a copy in a folder. Of any other A/B, such as run2/final,
# nothing tells whether A is an owner or a folder.
PUBLISHERS = {
    *("google-bert", "FacebookAI", "openai-community", "xlnet", "transfo-xl", "sentence-transformers", "distilbert"),
    *("albert", "almanach", "google", "google-t5", "facebook", "microsoft", "allenai", "intfloat", "BAAI"),
}
# In a name of the form A/B, these are read as a folder of copies, and anything else as an owner.
COPY_FOLDERS = {"..", "~", "model", "models", "pretrained", "local", "hf", "huggingface"}


def matching_model(wanted: str, present: list[str]) -> str | None:
    if wanted in present:
        return wanted
    namesakes = namesakes_of(wanted, present)
    same_folder = [
        name for name in namesakes if Path(name).expanduser().resolve() == Path(wanted).expanduser().resolve()
    ]
    stand_ins = [name for name in namesakes if _stands_for(name, wanted)]
    if same_folder:
        return same_folder[0]
    return stand_ins[0] if len(stand_ins) == 1 else None


def namesakes_of(wanted: str, present: list[str]) -> list[str]:
    return [name for name in present if PurePath(name).name == PurePath(wanted).name]


def _stands_for(name: str, wanted: str) -> bool:
    if Path(wanted).is_dir():
        return False
    if _owner(wanted) in PUBLISHERS or "/" not in wanted:
        return _owner(name) is None or (_owner(name) in PUBLISHERS and "/" not in wanted)
    parts = PurePath(wanted).parts
    return PurePath(name).parts[-len(parts) :] == parts


def _owner(name: str) -> str | None:
    parts = name.rstrip("/").split("/")
    return parts[0] if len(parts) == 2 and parts[0] not in ("", ".", *COPY_FOLDERS) else None
