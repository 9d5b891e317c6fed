"""Where the shipped files and the user's own files live."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped(name: str) -> Path:
    """Find a file from `models/` or `corpora/`, which a wheel carries inside the package."""
    in_wheel = _PACKAGE / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("spamnb", appauthor=False)


def default_model() -> Path:
    return data_folder() / "mail.model"
