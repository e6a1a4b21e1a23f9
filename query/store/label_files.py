"""The two copies of a user's labels: a file for each data set, and the database. Either one restores the other.

The database is written first. So a killed command has stored all its labels or none, and the next writer brings the
file up to date.
"""

import gzip
import logging
import uuid
import zlib
from pathlib import Path

import msgspec

from ctxsim.query.records.labels import Label, Labels, Replaced
from ctxsim.query.store.database import Connection
from ctxsim.query.store.files import atomic_file
from ctxsim.query.store.layout import Layout

log = logging.getLogger(__name__)


def read_file(path: Path) -> Labels | None:
    """None if it is damaged, which gzip's checksum tells."""
    try:
        return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Labels)
    except FileNotFoundError:
        return Labels()
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError):
        return None


def write_file(path: Path, labels: Labels) -> None:
    with atomic_file(path) as scratch:
        scratch.write_bytes(gzip.compress(msgspec.json.encode(labels), compresslevel=1, mtime=0))


def revision_in(connection: Connection, dataset: str) -> int:
    query = "SELECT coalesce(max(revision), 0) FROM ctxsim_label_revisions WHERE dataset = ?"
    return int(connection.execute(query, [dataset]).fetchall()[0][0])


def newest_labels(connection: Connection, layout: Layout, dataset: str) -> Labels:
    in_file, revision = read_file(layout.labels(dataset)) or Labels(), revision_in(connection, dataset)
    if in_file.revision >= revision:
        return in_file
    columns = ", ".join(f'"{name}"' for name in Label.__struct_fields__)
    rows = connection.execute(f"SELECT {columns} FROM ctxsim_given_rows WHERE dataset = ?", [dataset]).fetchall()
    query = "SELECT * EXCLUDE (dataset) FROM ctxsim_replaced_labels WHERE dataset = ?"
    replaced = [Replaced(*row) for row in connection.execute(query, [dataset]).fetchall()]
    return Labels(revision, [Label(*row) for row in rows], replaced)


def mended_labels(connection: Connection, layout: Layout, dataset: str) -> Labels:
    """The newest, which the file then has too. A damaged file is set aside, and never deleted."""
    path, labels = layout.labels(dataset), newest_labels(connection, layout, dataset)
    if (in_file := read_file(path)) is None:
        kept = path.rename(path.with_name(f"damaged-{uuid.uuid4().hex[:8]}.json.gz"))
        fate = "restored from the database" if labels.revision else "not in the database either. Give them again"
        log.warning("The labels of %s were damaged, and are %s. The damaged file is %s.", dataset, fate, kept)
    if labels.revision > (in_file or Labels()).revision:
        write_file(path, labels)
    return labels
