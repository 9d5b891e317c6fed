import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import naive_bayes

from spamnb import MultinomialNB

FORMS = [np.asarray, sparse.csr_array, sparse.csr_matrix, sparse.coo_array]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 40), st.integers(1, 30)),
    classes=st.integers(1, 6),
    smoothing=st.sampled_from([1, 0.01, 7.5]),
    form=st.sampled_from(FORMS),
    weighted=st.booleans(),
    parts=st.integers(1, 3),
)
def test_it_matches_scikit_learn(seed, shape, classes, smoothing, form, weighted, parts):
    chance = np.random.default_rng(seed)
    counts, unseen = chance.poisson(chance.choice([0.1, 1, 50]), (2, *shape))
    labels = chance.choice(list("abcdef"[:classes]), len(counts))
    weights = chance.uniform(0.01, 5, len(counts)) if weighted else None
    theirs = naive_bayes.MultinomialNB(alpha=smoothing).fit(counts, labels, weights)

    ours = MultinomialNB(smoothing)
    for number, rows in enumerate(np.array_split(range(len(counts)), min(parts, len(counts)))):
        learn = ours.partial_fit if number else ours.fit
        learn(form(counts[rows]), labels[rows], weights[rows] if weighted else None)

    order = np.argsort(ours.classes)
    expected = theirs.predict_log_proba(unseen)
    assert_allclose(ours.log_posterior(form(unseen))[:, order], expected, rtol=0, atol=1e-9)
    chosen = theirs.classes_.searchsorted(ours.predict(form(unseen)))
    assert_allclose(expected[range(len(unseen)), chosen], expected.max(axis=1), rtol=0, atol=1e-9)


def test_fit_starts_again():
    model = MultinomialNB().fit(np.eye(3), ["x", "y", "z"]).fit(np.eye(2), ["b", "a"])
    assert (model.classes, model.predict(np.eye(2))) == (["a", "b"], ["b", "a"])


@pytest.mark.filterwarnings("error")
def test_a_huge_document_does_not_underflow():
    model = MultinomialNB().fit(np.eye(2), ["a", "b"])
    assert_allclose(model.log_posterior(np.array([[10**9, 0]])), [[0, -(10**9) * np.log(2)]])


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="smoothing"):
        MultinomialNB(0)
    for model in [MultinomialNB(), MultinomialNB().fit(np.eye(3), ["a", "b", "c"])]:
        with pytest.raises(ValueError, match="fit the model"):
            model.predict(np.eye(2))


@pytest.mark.parametrize("bad", [-5, np.nan])
def test_impossible_counts_are_refused_rather_than_giving_even_odds(bad):
    with pytest.raises(ValueError, match="counts"):
        MultinomialNB().fit(np.array([[bad, 9], [9, 0]]), ["a", "b"])
