"""A stored classifier: training, thresholds, evidence and the file that holds it all."""

from spamnb.model.model import Model
from spamnb.model.results import Evidence, Lesson, Summary, Thresholds, Verdict

__all__ = ["Evidence", "Lesson", "Model", "Summary", "Thresholds", "Verdict"]
