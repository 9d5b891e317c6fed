"""A naive Bayes spam filter and text classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spamnb.errors import SpamnbError

if TYPE_CHECKING:
    from spamnb.bayes import CategoricalNB, MultinomialNB
    from spamnb.model import Model, Verdict

__version__ = "1.0.0"
__all__ = ["CategoricalNB", "Model", "MultinomialNB", "SpamnbError", "Verdict"]

_HOMES = {"CategoricalNB": "bayes", "MultinomialNB": "bayes", "Model": "model", "Verdict": "model"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `spamnb --help` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'spamnb' has no attribute {name!r}")
    return getattr(import_module(f"spamnb.{_HOMES[name]}"), name)
