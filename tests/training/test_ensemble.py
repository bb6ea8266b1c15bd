import numpy as np
import pytest

import hmmlit as hl
from tests.reference import FAMILIES, example_model

START = hl.random_model(hl.topology.left_right(4), 3, rng=0)
DATA = START.sample([2, 6, 9, 4, 1], rng=1).observations
SHORT = {"max_iter": 15, "tol": 0}


def parts(model):
    return np.r_[model.initial, model.transition.ravel(), model.emission.probs.ravel()]


@pytest.mark.parametrize("start", [START, START.replace(tied=range(4))], ids=["compiled", "python"])
@pytest.mark.parametrize("weights", [None, [1, 0, 3, 2, 0.5], "length", "likelihood"])
def test_it_is_the_weighted_mean_of_one_baum_welch_fit_for_each_sequence(start, weights):
    fits = [hl.baum_welch(START, x, tol=1e-3) for x in DATA]
    named = {"length": DATA.lengths, "likelihood": np.exp([fit.history[-1] for fit in fits])}
    shares = named[weights] if isinstance(weights, str) else weights
    result = hl.ensemble_average(start, DATA, weights=weights, shared_start=True, tol=1e-3)
    expected = np.average([parts(fit.model) for fit in fits], axis=0, weights=shares)
    np.testing.assert_allclose(parts(result.model), expected, atol=1e-12)
    assert result.history[-1] == pytest.approx(sum(fit.history[-1] for fit in fits))
    assert result.history[0] == pytest.approx(START.log_likelihood(DATA).sum())
    assert result.passes == pytest.approx(
        np.average([f.passes for f in fits], weights=DATA.lengths)
    )


def test_members_start_apart_and_take_only_the_structure():
    copies = DATA[[2, 2]]
    result = hl.ensemble_average(START, copies, rng=3, **SHORT)
    assert result.members[0] != result.members[1]
    np.testing.assert_allclose(
        parts(result.model), np.mean([parts(m) for m in result.members], axis=0)
    )
    other = hl.uniform_model(hl.topology.left_right(4), 3)
    assert hl.ensemble_average(other, copies, rng=3, **SHORT).model == result.model
    np.testing.assert_array_equal(parts(result.model) > 0, parts(result.model) * parts(START) > 0)


def test_rows_that_a_member_never_used():
    start, data = hl.random_model(hl.topology.banded(3), 2, rng=0), [[0], [1, 1]]

    def second_state(**options):
        result = hl.ensemble_average(start, data, rng=0, max_iter=1, tol=0, **options)
        return result.model.emission.probs[1], result.members[0].emission.probs[1]

    np.testing.assert_allclose(second_state(unvisited="skip")[0], [0, 1])
    np.testing.assert_allclose(second_state(weights="occupancy")[0], [0, 1])
    np.testing.assert_allclose(second_state(unvisited="uniform")[0], [0.25, 0.75])
    kept, untouched = second_state()
    np.testing.assert_allclose(kept, (untouched + np.array([0, 1])) / 2)


@pytest.mark.parametrize("family", ["categorical", "diagonal"])
def test_alignment_undoes_label_switching(family):
    emission = (
        hl.Categorical([[0.9, 0.1], [0.1, 0.9]])
        if family == "categorical"
        else hl.Gaussian([0, 4], [1, 1])
    )
    truth = hl.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emission)
    data, _ = truth.sample(300, 16, rng=0)
    plain, aligned = (
        hl.ensemble_average(truth, data, rng=0, align=a, max_iter=80, tol=0) for a in (False, True)
    )

    def orientations(result):
        gaps = np.array([np.diff(m.emission.moments()[0][:, 0])[0] for m in result.members])
        return set(np.sign(gaps[np.abs(gaps) > 0.5]))  # of the members that found two states

    assert (len(orientations(plain)), len(orientations(aligned))) == (2, 1)
    for x, before, after in zip(data, plain.members, aligned.members):
        assert after.log_likelihood(x) == pytest.approx(before.log_likelihood(x))


def test_gaussians_are_averaged_as_densities():
    start = hl.HMM([1], [[1]], hl.Gaussian([0], [1]))
    data = [np.array([0.0, 2.0]), np.array([10.0, 14.0])]
    emission = hl.ensemble_average(start, data, rng=0).model.emission
    assert (emission.means[0, 0], emission.covariances[0, 0]) == pytest.approx((6.5, np.var(data)))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("train", [hl.ensemble_average, hl.viterbi_path_counting])
def test_every_family_keeps_its_tying_with_missing_values(family, train):
    rng = np.random.default_rng(0)
    start = example_model(family, hl.topology.banded(3), rng)
    start = start.replace(emission=start.emission.take([0, 0, 1]), tied=[0, 0, 1])
    values = start.sample(20, 4, rng=rng).observations.values.astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    data = hl.Sequences(values, [20] * 4)
    options = {**SHORT, "unvisited": "skip"} if train is hl.ensemble_average else {"loops": 2}
    model = train(start, data, rng=0, **options).model.replace()
    assert model.tied.tolist() == [0, 0, 1]
    assert np.isfinite(model.log_likelihood(data)).all()


def test_convergence_means_every_member():
    with pytest.warns(hl.ConvergenceWarning, match=r"\d of 5 members"):
        assert hl.ensemble_average(START, DATA, rng=0, max_iter=3).converged is False
