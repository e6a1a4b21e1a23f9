"""The manifest as JSON, in manifest.json and in the database."""

import functools
import json
from pathlib import Path

import msgspec

from ctxsim.query.errors import StorageError
from ctxsim.query.store.files import atomic_file, digest
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest
from ctxsim.query.store.migrations import format_1, format_3

# A corpus's is long, and each page of the explorer reads it from the file and from the database.
MANIFESTS_KEPT = 4


class DamagedManifest(StorageError):
    """The manifest cannot be trusted. A build restores it from the copy in results.duckdb."""


def to_json(manifest: Manifest) -> str:
    content = msgspec.to_builtins(manifest)
    header = {"application": "ctxsim", "format_version": FORMAT_VERSION, "checksum": digest(content)}
    return json.dumps(header | content, indent=1)


@functools.lru_cache(MANIFESTS_KEPT)
def from_json(text: str | bytes, origin: Path) -> Manifest:
    """A manifest of any released format, in today's terms."""
    try:
        content = json.loads(text)
        if content.pop("application") != "ctxsim":
            raise ValueError
        check_format(version := content.pop("format_version"), origin)
        if content.pop("checksum") != digest(content):
            raise ValueError
        if version == FORMAT_VERSION:
            return msgspec.convert(content, Manifest)
        return format_3.manifest(msgspec.to_builtins(format_1.manifest(content)) if version == 1 else content)
    except (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise DamagedManifest(f"{origin} is damaged, or not ctxsim's. Run `ctxsim index build` to mend it.") from error


def check_format(version: int, origin: Path) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{origin} is in index format {version}, newer than this ctxsim's format {FORMAT_VERSION}. Upgrade ctxsim."
        )


def read_manifest(layout: Layout) -> Manifest:
    if not layout.holds_an_index():
        raise StorageError(f"There is no index at {layout.root}. Run `ctxsim index build`, or name one with --index.")
    return from_json(layout.manifest.read_bytes() if layout.manifest.is_file() else b"", layout.manifest)


def write_manifest(layout: Layout, manifest: Manifest) -> None:
    content = to_json(manifest).encode()
    if not layout.manifest.is_file() or layout.manifest.read_bytes() != content:
        with atomic_file(layout.manifest) as scratch:
            scratch.write_bytes(content)
