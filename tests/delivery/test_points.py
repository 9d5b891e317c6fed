from delivery.harness import SPAM, lesson, request
from hypothesis import example, given
from hypothesis import strategies as st

from spamnb import Model, Verdict
from spamnb.spamd.rating import Rating


@given(st.sampled_from(["spam", "ham", "unsure"]), st.floats(-1e4, 1e4))
@example("unsure", 4.96)
@example("ham", -0.01)
def test_rounded_points_agree_with_the_verdict(label, score):
    verdict = Verdict._make([None] * len(Verdict._fields))._replace(label=label, score=score)
    shown = f"{Rating(verdict, points_per_score=1).points:.1f}"
    assert (float(shown) >= 5) == (label == "spam")
    assert shown != "-0.0"


def test_five_points_is_the_models_threshold(daemon, trained_model):
    with Model.open(trained_model) as model:
        points = 5 * model.classify(SPAM).score / model.thresholds.spam
    assert f"Spam: True ; {points:.1f} / 5.0".encode() in daemon.ask(request("CHECK", SPAM))


def test_a_rescued_message_is_not_spam_to_a_client_that_reads_only_the_number(serve, model):
    daemon = serve("--model", model)
    daemon.ask(lesson(SPAM, "ham"))
    *_, answer, _, points, _, _ = daemon.ask(request("CHECK", SPAM)).split()
    assert answer == b"False"
    assert float(points) < 5
