"""Fetch one file, whole or not at all."""

import logging
from pathlib import Path

import pooch

from ctxsim.query.api.errors import InputError, first_line

SECONDS_TO_CONNECT = 15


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
