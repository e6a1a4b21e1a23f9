"""Fetching one file, whole or not at all, and the cache that keeps it."""

import logging
import os
from pathlib import Path

import platformdirs
import pooch

from ctxsim.query.errors import InputError, first_line

SECONDS_TO_CONNECT = 15


def cache_folder() -> Path:
    return Path(os.environ.get("CTXSIM_CACHE") or platformdirs.user_cache_dir("ctxsim")).expanduser()


def download(url: str, path: Path, sha256: str | None) -> Path:
    """A file that is already there with the right checksum is not fetched again."""
    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(timeout=SECONDS_TO_CONNECT)
    try:
        return Path(pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader))
    except OSError as error:
        cause = "no connection" if "Max retries" in str(error) else first_line(error)
        raise InputError(f"Cannot download {url}: {cause}. Check the connection and try again.") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the expected SHA-256, and was discarded. Try again later.") from error
