"""Finding a system by its name or file, and keeping the user's own in a manifest."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ctxsim.query.errors import InputError, unknown
from ctxsim.query.similarity.systems.recipes import System, built_in_names, built_in_system, parse_system
from ctxsim.query.store.manifest import Manifest, SystemEntry
from ctxsim.query.store.migrations import format_3
from ctxsim.query.store.origins import FileStamp

log = logging.getLogger(__name__)


def load_system(given: str, manifest: Manifest | None = None) -> System:
    """A system by name, built in or kept in the manifest, or from a .toml file."""
    return _parsed(*_found(given, manifest or Manifest()))


def with_systems(
    manifest: Manifest, given: Sequence[str], allow_missing: bool, dev: list[str] | None = None
) -> tuple[Manifest, list[System]]:
    """The manifest with these systems to keep scored, and with its other recipes as their files now stand.

    Without `dev`, a system keeps its development sets.
    """
    manifest = _refreshed(manifest, given)
    found = [_found(system, manifest) for system in given]
    for name, entry in found:
        kept_dev = manifest.systems.get(name, SystemEntry()).dev
        entry = replace(entry, dev=kept_dev if dev is None else dev, allow_missing=allow_missing)
        manifest = replace(manifest, systems=manifest.systems | {name: entry})
    return manifest, [_parsed(name, entry) for name, entry in found]


def _parsed(name: str, entry: SystemEntry) -> System:
    return built_in_system(name) if entry.recipe is None else parse_system(name, entry.recipe)


def _found(given: str, manifest: Manifest) -> tuple[str, SystemEntry]:
    known = dict.fromkeys(built_in_names(), SystemEntry()) | manifest.systems
    if given in known:
        return given, known[given]
    path = Path(given)
    if path.suffix.lower() != ".toml":
        raise unknown("system", given, known, "A system of your own is the path of a .toml file.")
    if path.stem in built_in_names():
        raise InputError(f"'{path.stem}' is the name of a built-in system. Give {path} another name.")
    try:
        content = path.read_bytes()
        recipe = format_3.learned_recipe(content.decode("utf-8-sig"))
        return path.stem, SystemEntry(recipe, file=FileStamp.of(path, content))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path, and save the file as UTF-8.") from error


def _refreshed(manifest: Manifest, given: Sequence[str]) -> Manifest:
    systems = dict(manifest.systems)
    given_as_files = {Path(system).stem for system in given if system not in systems}
    for name, entry in manifest.systems.items():
        if name in given_as_files or not (entry.file and entry.file.is_edited()):
            continue
        try:
            _, edited = _found(entry.file.path, manifest)
            _parsed(name, edited)
        except InputError as error:
            if name in given:
                raise
            log.warning("%s It keeps its earlier recipe.", error)
            continue
        log.warning("%s has been edited, and is now the recipe of %s.", entry.file.path, name)
        systems[name] = replace(entry, recipe=edited.recipe, file=edited.file)
    return replace(manifest, systems=systems)
