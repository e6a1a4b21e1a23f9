"""Finding a system by its name or file, and keeping the user's own in a manifest."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ctxsim.query.api.errors import InputError, unknown
from ctxsim.query.store.manifest import Manifest, SystemEntry
from ctxsim.query.store.origins import FileStamp
from ctxsim.query.systems.recipes import System, built_in_system, parse_system
from ctxsim.query.systems.versions import built_in_names, number_of, plain_name, plain_names, version_of

log = logging.getLogger(__name__)


def load_system(given: str, manifest: Manifest | None = None) -> System:
    """A system by name, built in or kept in the manifest, or from a .toml file."""
    manifest = manifest or Manifest()
    return _parsed(*_found(given, manifest), manifest)


def with_systems(
    manifest: Manifest, given: Sequence[str], allow_missing: bool, dev: list[str] | None = None
) -> tuple[Manifest, list[System]]:
    """The manifest with these systems to keep scored, and with its other recipes as their files now stand.

    Without `dev`, a system keeps its development sets.
    """
    manifest = _refreshed(manifest, given)
    found = [_found(one, manifest) for one in given]
    for name, entry in found:
        kept_dev = manifest.systems.get(name, SystemEntry()).dev
        entry = replace(entry, dev=kept_dev if dev is None else dev, allow_missing=allow_missing)
        manifest = replace(manifest, systems=manifest.systems | {name: entry})
        if entry.recipe is None:
            manifest = _pinned(manifest, name)
    return manifest, [_parsed(name, entry, manifest) for name, entry in found]


def _pinned(manifest: Manifest, asked: str) -> Manifest:
    """`best` keeps its version until a newer one is asked for. The older one then stays under its own name."""
    plain, version = plain_name(asked), version_of(asked, manifest.versions)
    current = version_of(plain, manifest.versions)
    if version == plain or number_of(version) < number_of(current):
        return manifest
    if version != current:
        log.warning("In this index %s now means %s. Its earlier scores stay, as %s.", plain, version, current)
        manifest = replace(manifest, systems={current: manifest.systems.get(plain, SystemEntry())} | manifest.systems)
    return replace(manifest, versions=manifest.versions | {plain: version})


def _parsed(name: str, entry: SystemEntry, manifest: Manifest) -> System:
    if entry.recipe is None:
        return built_in_system(name, manifest.versions)
    return parse_system(name, entry.recipe, manifest.versions)


def _found(given: str, manifest: Manifest) -> tuple[str, SystemEntry]:
    known = dict.fromkeys(built_in_names(), SystemEntry()) | manifest.systems
    if given in known:
        return given, known[given]
    path = Path(given)
    if path.suffix.lower() != ".toml":
        raise unknown("system", given, known, "A system of your own is the path of a .toml file.")
    if path.stem in plain_names():
        raise InputError(f"'{path.stem}' is the name of a built-in system. Give {path} another name.")
    try:
        content = path.read_bytes()
        return path.stem, SystemEntry(content.decode("utf-8-sig"), file=FileStamp.of(path, content))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the path, and save the file as UTF-8.") from error


def _refreshed(manifest: Manifest, given: Sequence[str]) -> Manifest:
    systems = dict(manifest.systems)
    given_as_files = {Path(one).stem for one in given if one not in systems}
    for name, entry in manifest.systems.items():
        if name in given_as_files or not (entry.file and entry.file.is_edited()):
            continue
        try:
            _, edited = _found(entry.file.path, manifest)
            _parsed(name, edited, manifest)
        except InputError as error:
            if name in given:
                raise
            log.warning("%s It keeps its earlier recipe.", error)
            continue
        log.warning("%s has been edited, and is now the recipe of %s.", entry.file.path, name)
        systems[name] = replace(entry, recipe=edited.recipe, file=edited.file)
    return replace(manifest, systems=systems)
