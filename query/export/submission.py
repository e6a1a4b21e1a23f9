"""The task's submission files: their names, and writing them."""

import io
import json
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.output.overwriting import write_outputs
from ctxsim.query.similarity.systems.predictions import Prediction
from ctxsim.query.store.files import digest
from ctxsim.query.store.origins import is_there

log = logging.getLogger(__name__)

PROVENANCE = "provenance.json"
SUBTASK_FILE = re.compile(r"results_subtask([12])_([a-z]{2,3})\.\w+", re.IGNORECASE)


class Entry(NamedTuple):
    """One data set's predictions, and what provenance.json says of them. `sheet` is its rows as a CSV file.

    Single uses have no `prediction`.
    """

    dataset: str
    rows: int
    prediction: Prediction | None
    lang: str
    provenance: Row
    sheet: bytes | None = None


def safe_name(name: str) -> str:
    """A data set's name as part of a path. One that has to change gets a digest, so no two become the same."""
    safe = re.sub(r"[^\w. -]", "_", name)[:50].strip(". ")
    return name if safe == name else f"{safe}-{digest(name)[:6]}"


def _tsv(header: str, values: np.ndarray) -> bytes:
    rows = ("\t".join(map(repr, row)) for row in values.reshape(len(values), -1).tolist())
    return "\n".join([header, *rows, ""]).encode()


def _files(entry: Entry) -> dict[str, bytes]:
    prediction = entry.prediction
    name = safe_name(entry.dataset)
    sheet = {f"{name}.csv": entry.sheet} if entry.sheet else {}
    if prediction is None:
        return sheet
    if prediction.changes is None:
        return {f"results_{name}.tsv": _tsv("sim", prediction.sims), **sheet}
    return {
        f"results_subtask1_{entry.lang}.tsv": _tsv("change", prediction.changes),
        f"results_subtask2_{entry.lang}.tsv": _tsv("sim_context1\tsim_context2", prediction.sims),
        **sheet,
    }


def _zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(members.items()):
            member = zipfile.ZipInfo(name)  # With no date, so equal predictions give equal bytes.
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _earlier(out: Path) -> dict[str, Row]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        recorded = json.loads((out / PROVENANCE).read_bytes())
        return {row["file"]: row for row in recorded if row["dataset"] and (out / row["file"]).is_file()}
    return {}


def _folders(files: dict[str, dict[str, bytes]], earlier: dict[str, Row]) -> dict[str, str]:
    """A folder of its own for each data set whose file names another has too, in this export or an earlier one."""
    claims = {(name.casefold(), dataset) for dataset, names in files.items() for name in names}
    claims |= {(name.casefold(), row["dataset"]) for name, row in earlier.items()}
    claimants = Counter(name for name, _ in claims)
    spellings = Counter(name.casefold() for name in {dataset for _, dataset in claims})
    folders = {}
    for dataset, names in files.items():
        contested = [name for name in names if claimants[name.casefold()] > 1]
        keeps_its_place = all(earlier.get(name, {}).get("dataset") == dataset for name in contested)
        ending = f"-{digest(dataset)[:6]}" if spellings[dataset.casefold()] > 1 else ""
        folders[dataset] = "" if keeps_its_place else f"{safe_name(dataset)}{ending}/"
    return folders


def _refuse_inputs(paths: Iterable[Path], inputs: list[str]) -> None:
    """A data set's rows are written under its own name, which is also that of the file that they came from."""
    for path in filter(Path.exists, paths):
        if any(is_there(source) and path.samefile(source) for source in inputs):
            raise InputError(f"This would overwrite {path}, which the index was built from. Give --out another folder.")


def write_submission(out: Path, entries: list[Entry], inputs: list[str]) -> list[Row]:
    """Write the files, zips and provenance, and return what provenance.json says of each file written."""
    files, earlier = {entry.dataset: _files(entry) for entry in entries}, _earlier(out)
    folders = _folders(files, earlier)
    contents: dict[Path, bytes] = {}
    written: dict[str, Row] = {}
    zips: dict[Path, dict[str, bytes]] = {}
    for entry in entries:
        folder = folders[entry.dataset]
        for name, content in files[entry.dataset].items():
            file = folder + name
            contents[out / file] = content
            written[file] = {"file": file, "dataset": entry.dataset, "rows": entry.rows} | entry.provenance
            has_subtasks = entry.prediction and entry.prediction.changes is not None
            if has_subtasks and (subtask := SUBTASK_FILE.fullmatch(name)):
                zips.setdefault(out / folder / f"subtask{subtask[1]}.zip", {})[name] = content
    contents |= {path: _zipped(members) for path, members in zips.items()}
    contents[out / PROVENANCE] = json.dumps(list((earlier | written).values()), indent=1).encode()

    _refuse_inputs(contents, inputs)
    write_outputs(contents)

    for dataset, folder in folders.items():
        if folder:
            log.warning(
                "Another data set has the same file names as %s, so its files are in %s.", dataset, out / folder
            )
    if zips and (left := sorted(earlier.keys() - written.keys())):
        log.warning("%s also holds an earlier export's %s, which the new zips leave out.", out, ", ".join(left))
    return list(written.values())
