import pytest

from hmmlit.studies import defaults


def test_fit_finds_the_earthquake_optimum():
    table = defaults.earthquake_seeds().set_index("pseudocount")["shortfall"]
    assert (table["0"].abs() < 0.001).sum() >= 19
    assert table["auto"].between(0, 2).all()


@pytest.mark.parametrize("size", [1, 10, 300])
def test_the_default_fit_keeps_up_with_the_best_of_the_papers_trainers(size):
    table = defaults.learning_curves((size,), n_trials=25, rng=1)
    losses = table.groupby("method")["loss"].mean()
    assert 0 < losses["fit"] < losses.drop("fit").min() + 0.02
