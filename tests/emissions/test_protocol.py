"""What a family gets from the protocol: constants, starts, and an unconstrained vector."""

import numpy as np
import pytest
from scipy import stats

import hmmlit as hl
from hmmlit.emissions import from_vector, to_vector
from tests.reference import FAMILIES, Exponential, example_model


class Binomial(hl.Emission):
    parameter_names = ("p",)

    def __init__(self, p, trials=10):
        self.p, self.trials = np.asarray(p, float), trials

    def log_density(self, x):
        return stats.binom.logpmf(x[:, None], self.trials, self.p)

    def sample(self, states, rng):
        return rng.binomial(self.trials, self.p[states])

    def statistics(self, x, weights):
        return np.column_stack([weights.sum(axis=0), x @ weights])

    def maximise(self, sums, prior):
        return Binomial(sums[:, 1] / sums[:, 0] / self.trials, self.trials)


TRUTH = hl.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Binomial([0.1, 0.8], trials=5))
DATA = TRUTH.sample(200, 5, rng=0).observations


def test_a_constant_survives_training_and_saving(tmp_path):
    for result in hl.baum_welch(TRUTH, DATA), hl.fit(DATA, 2, TRUTH.emission, rng=0, restarts=2):
        assert result.model.emission.p == pytest.approx([0.1, 0.8], abs=0.03)
    result.model.save(tmp_path / "model.json")
    loaded = hl.load(tmp_path / "model.json", families=[Binomial])
    assert loaded.emission.trials == 5 and loaded == result.model
    assert loaded.emission != loaded.emission.replace(trials=6)


def test_a_file_with_no_constants_takes_the_defaults(tmp_path):
    TRUTH.save(path := tmp_path / "model.json")
    path.write_text(path.read_text().replace(', "trials": 5', ""))
    assert hl.load(path, families=[Binomial]).emission == Binomial([0.1, 0.8])


def test_a_table_of_the_wrong_shape_never_reaches_a_kernel():
    class Slip(Exponential):
        handles_gaps = True

        def log_density(self, x):
            return -x[:, None]

    with pytest.raises(ValueError, match=r"shape \(9, 1\), not \(steps, states\) = \(9, 64\)"):
        hl.uniform_model(hl.topology.ergodic(64), Slip(np.ones(64))).posterior(np.ones(9))


@pytest.mark.parametrize("like", [hl.Poisson([1]), hl.Gaussian([50], [1]), Exponential([9.0])])
def test_a_start_has_the_weighted_means(like):
    x = like.encode(np.array([1.0, 3.0, 10.0]))
    weights = np.array([[1, 0, 0], [1, 0.5, 0], [0, 1.5, 0]])
    found = like.start(x, weights, hl.Prior(x))
    means = 1 / found.rates if isinstance(like, Exponential) else found.moments()[0][:, 0]
    np.testing.assert_allclose(means, [2, 8.25, 14 / 3])


@pytest.mark.parametrize("family", FAMILIES)
def test_any_vector_is_a_member_and_comes_back(family):
    rng = np.random.default_rng(0)
    emission = example_model(family, hl.topology.ergodic(3), rng).emission
    same = from_vector(emission, to_vector(emission))
    for name, array in emission.parameters.items():
        np.testing.assert_allclose(getattr(same, name), array)
    vector = rng.normal(size=emission.n_parameters)
    np.testing.assert_allclose(to_vector(from_vector(emission, vector)), vector)
    with pytest.raises(ValueError, match="free parameters"):
        from_vector(emission, vector[1:])


def test_zeros_are_not_in_the_vector():
    like = hl.Categorical([[0, 0.5, 0.5], [0, 0, 1]], symbols="abc")
    assert from_vector(like, [np.log(3)]).probs.round(9).tolist() == [[0, 0.25, 0.75], [0, 0, 1]]
