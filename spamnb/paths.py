"""Where the shipped files and the user's own files live."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped(name: str) -> Path:
    """Find a file from `models/` or `corpora/`, which a wheel carries inside the package."""
    in_wheel = _PACKAGE / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name


def data_folder() -> Path:
    # Importing platformdirs for this would take a quarter of what a cold start can spare.
    usual = {"darwin": "Library/Application Support", "win32": "AppData/Local"}
    chosen = os.environ.get("XDG_DATA_HOME", "").strip()
    return Path(chosen or Path.home() / usual.get(sys.platform, ".local/share")) / "spamnb"


def default_model() -> Path:
    return data_folder() / "mail.model"
