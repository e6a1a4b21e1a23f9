"""Whether the data that a build is given is that of the data set whose name it takes, with nothing gone."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath

import msgspec
from msgspec.structs import replace

from ctxsim.indexer.corpus.files import corpus_files
from ctxsim.indexer.tables import input_files
from ctxsim.indexer.tables.input_files import InputFile
from ctxsim.indexer.tables.source import Held
from ctxsim.query.errors import InputError, is_held_name, some_of
from ctxsim.query.store.origins import FileStamp, FrameStamp, Reading, is_there

FILES_SHOWN = 10

# Each file's checksum, by its path within the data set. That of a data set which is one file is ".".
Checksums = dict[str, str]


def check_nothing_is_lost(name: str, before: Reading, now: Reading, held: Held) -> None:
    """In its old place, data may be edited. Elsewhere it is known by its content, and may only have grown."""
    if now.frame:
        is_same_data = bool(before.frame and _begins_with(held, Path(now.path), before.frame))
    else:
        is_same_data = _is_in_same_place(before, now) or _has_all_content(before, now)
    if not is_same_data:
        raise InputError(_other_data(name, before, now))
    if gone := gone_files(before, now):
        raise InputError(f"{what_is_gone(name, now.path, gone)} To build {name} from what is left, pass --replace.")


def _other_data(name: str, before: Reading, now: Reading) -> str:
    origin = "a table that was passed in Python" if is_held_name(before.path) else before.path
    if now.frame:
        return (
            f"The index has the data set {name} from {origin}, and this table lacks some of its rows or has changed "
            "them. To keep both, pass a name (--name). To drop the earlier one, with its gold and measures, pass "
            "replace=True (--replace)."
        )
    gone = gone_files(before, now) if len(_checksums(before)) > 1 else []
    difference = f"lacks its {some_of(gone, FILES_SHOWN)}" if gone else "has other content"
    return (
        f"The index has the data set {name} from {origin}, and {now.path} {difference}. "
        "To keep both, give it a --name. To drop the earlier one, with its gold and measures, pass --replace."
    )


def what_is_gone(name: str, path: str, gone: list[str]) -> str:
    shown = some_of(gone, FILES_SHOWN)
    return f"{path} lacks {len(gone)} of the files that {name} was read from: {shown}. Put back what is missing."


def is_related(before: Reading, now: Reading) -> bool:
    """Whether the options of the earlier corpus may be meant for this one too."""
    if now.frame:
        return is_held_name(before.path)
    return _is_in_same_place(before, now) or not set(_checksums(before).values()).isdisjoint(_checksums(now).values())


def from_index(path: Path, index: Path) -> str | None:
    with suppress(ValueError):  # On Windows, they may be on two drives.
        return None if is_held_name(path) else PurePath(os.path.relpath(path, index)).as_posix()
    return None


def _is_in_same_place(before: Reading, now: Reading) -> bool:
    """A pipe has no place."""
    is_same = os.path.realpath(before.path) == os.path.realpath(now.path)
    is_same_in_project = before.from_index is not None and before.from_index == now.from_index
    return (is_same or is_same_in_project) and (Path(now.path).is_file() or Path(now.path).is_dir())


def _has_all_content(before: Reading, now: Reading) -> bool:
    earlier, later = _comparable(before, now)
    return bool(earlier) and Counter(earlier.values()) <= Counter(later.values())


def gone_files(before: Reading, now: Reading) -> list[str]:
    """Those that were neither renamed nor edited. Each file of today stands for one earlier file at most."""
    earlier, later = _comparable(before, now)
    matches: list[Callable[[str, str], object]] = [
        lambda name, checksum: (name, checksum),
        lambda name, checksum: checksum,
        # a.txt may have become a.txt.gz or a.conllu.
        lambda name, checksum: re.sub(r"(\.\w+)?(\.gz)?$", "", name, count=1),
    ]
    for match in matches:
        earlier, later = _unmatched(earlier, later, match), _unmatched(later, earlier, match)
    if not before.search:  # A table's companion, such as its judgments, goes unread when --gold names another.
        return sorted(name for name in earlier if not is_there(os.path.normpath(Path(now.path, name))))
    names = (Path(before.path).name if name == "." else name for name in earlier)
    return sorted(f"{name} as it was then" if _is_archive(name) else name for name in names)


def _unmatched(files: Checksums, others: Checksums, match: Callable[[str, str], object]) -> Checksums:
    spare, unmatched = Counter(match(*other) for other in others.items()), {}
    for name, checksum in files.items():
        spare[key := match(name, checksum)] -= 1
        if spare[key] < 0:
            unmatched[name] = checksum
    return unmatched


def _comparable(before: Reading, now: Reading) -> tuple[Checksums, Checksums]:
    """An archive whose members were not listed is known only as a whole, and only by its checksum."""
    archives_now = {stamp.path: stamp.sha256 for stamp in now.files if now.members and not before.members}
    return _checksums(before), _checksums(now) | archives_now


def _checksums(reading: Reading) -> Checksums:
    """An archive's members stand in its place."""
    unpacked = {parent for stamp in reading.members for parent in Path(stamp.path).parents}
    stamps = [stamp for stamp in reading.data_files() if Path(stamp.path) not in unpacked] + reading.members
    return {PurePath(os.path.relpath(stamp.path, reading.path)).as_posix(): stamp.sha256 for stamp in stamps}


def _is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def stamped_corpus(asked: Reading, held: Held) -> Reading:
    """With the stamps that a search of it would leave."""
    path = Path(asked.path)
    if path in held:
        return replace(asked, frame=frame_stamp(held, path))
    sheets = [Path(asked.search.metadata)] if asked.search and asked.search.metadata else []
    with ExitStack() as opened, input_files.reading(path):
        files = corpus_files(path, sheets, opened).chosen
        holders = [FileStamp.at(holder) for holder in dict.fromkeys(file.holder for file in files)]
        members = [_member_stamp(file) for file in files if file.path != file.holder]
    return replace(asked, path=str(path.absolute()), files=holders, members=members)


def with_members(reading: Reading) -> Reading:
    has_archives = any(_is_archive(stamp.path) for stamp in reading.data_files())
    return replace(reading, members=stamped_corpus(reading, {}).members) if has_archives else reading


def _member_stamp(file: InputFile) -> FileStamp:
    with file.open() as content:
        return FileStamp(str(file.path.absolute()), hashlib.file_digest(content, "sha256").hexdigest(), file.size, 0)


def frame_stamp(held: Held, path: Path) -> FrameStamp:
    headers, *rows = (row.cells for row in held[path])
    return FrameStamp(headers, len(rows), _digest_of_rows(rows))


def _begins_with(held: Held, path: Path, earlier: FrameStamp) -> bool:
    """Whether it has the earlier table's rows, in any order, and then perhaps more rows and columns."""
    headers, *rows = (row.cells for row in held[path])
    if not set(earlier.headers) <= set(headers):
        return False
    positions = [headers.index(header) for header in earlier.headers]
    return _digest_of_rows([cells[at] for at in positions] for cells in rows[: earlier.rows]) == earlier.sha256


def _digest_of_rows(rows: Iterable[list[str]]) -> str:
    digests = sorted(hashlib.sha256(msgspec.json.encode(cells)).digest() for cells in rows)
    return hashlib.sha256(b"".join(digests)).hexdigest()
