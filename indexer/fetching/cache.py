"""Where downloads are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("CTXSIM_CACHE") or platformdirs.user_cache_dir("ctxsim")).expanduser()
