"""The task's submission files: their names, and writing them."""

import io
import json
import logging
import re
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError
from ctxsim.query.store.files import digest, write_output
from ctxsim.query.store.origins import is_there
from ctxsim.query.systems.predictions import Prediction

log = logging.getLogger(__name__)

PROVENANCE = "provenance.json"
SUBTASK_FILE = re.compile(r"results_subtask([12])_([a-z]{2,3})\.\w+", re.IGNORECASE)


class Entry(NamedTuple):
    """One data set's predictions, and what provenance.json says of them. `own_rows` is the content of its CSV file.

    Single uses have no `prediction`.
    """

    dataset: str
    rows: int
    prediction: Prediction | None
    lang: str
    provenance: Row
    own_rows: bytes | None = None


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
    own_rows = {f"{name}.csv": entry.own_rows} if entry.own_rows else {}
    if prediction is None:
        return own_rows
    if prediction.changes is None:
        return {f"results_{name}.tsv": _tsv("sim", prediction.sims), **own_rows}
    return {
        f"results_subtask1_{entry.lang}.tsv": _tsv("change", prediction.changes),
        f"results_subtask2_{entry.lang}.tsv": _tsv("sim_context1\tsim_context2", prediction.sims),
        **own_rows,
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
    claims = {(name.casefold(), dataset) for dataset, own in files.items() for name in own}
    claims |= {(name.casefold(), row["dataset"]) for name, row in earlier.items()}
    claimants = Counter(name for name, _ in claims)
    spellings = Counter(name.casefold() for name in {dataset for _, dataset in claims})
    folders = {}
    for dataset, own in files.items():
        contested = [name for name in own if claimants[name.casefold()] > 1]
        keeps_its_place = all(earlier.get(name, {}).get("dataset") == dataset for name in contested)
        ending = f"-{digest(dataset)[:6]}" if spellings[dataset.casefold()] > 1 else ""
        folders[dataset] = "" if keeps_its_place else f"{safe_name(dataset)}{ending}/"
    return folders


def _refuse_to_overwrite(paths: list[Path], inputs: list[str], earlier: list[Path]) -> None:
    """A data set's rows are written under its own name, which is also that of the file that they came from."""
    for path in filter(Path.exists, paths):
        is_input = any(is_there(other) and path.samefile(other) for other in inputs)
        if is_input or (path.suffix == ".csv" and path not in earlier):
            raise InputError(f"The export would overwrite {path}, which is a file of yours. Give --out another folder.")


def write_submission(out: Path, entries: list[Entry], inputs: list[str]) -> list[Row]:
    """Write the files, zips and provenance, and return what provenance.json says of each file written."""
    files, earlier = {entry.dataset: _files(entry) for entry in entries}, _earlier(out)
    folders = _folders(files, earlier)
    paths = [out / folders[dataset] / name for dataset, own in files.items() for name in own]
    _refuse_to_overwrite(paths, inputs, [out / name for name in earlier])
    written: dict[str, Row] = {}
    zips: dict[str, dict[str, bytes]] = {}
    for entry in entries:
        dataset = entry.dataset
        if folders[dataset]:
            log.warning(
                "Another data set has the same file names as %s, so its files are in %s.",
                dataset,
                out / folders[dataset],
            )
        for name, content in files[dataset].items():
            path = folders[dataset] + name
            write_output(out / path, content)
            written[path] = {"file": path, "dataset": dataset, "rows": entry.rows} | entry.provenance
            has_subtasks = entry.prediction and entry.prediction.changes is not None
            if has_subtasks and (subtask := SUBTASK_FILE.fullmatch(name)):
                zips.setdefault(f"{folders[dataset]}subtask{subtask[1]}.zip", {})[name] = content
    for path, members in zips.items():
        write_output(out / path, _zipped(members))
    if zips and (left := sorted(earlier.keys() - written.keys())):
        log.warning("%s also holds an earlier export's %s, which the new zips leave out.", out, ", ".join(left))
    write_output(out / PROVENANCE, json.dumps(list((earlier | written).values()), indent=1).encode())
    return list(written.values())
