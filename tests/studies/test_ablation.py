import numpy as np

from hmmlit.studies import ablation


def scores(table, method):
    return table[table["method"] == method].set_index(["generator", "trial"])["quality"]


def test_a_larger_pseudocount_pulls_both_trainers_towards_guessing():
    table = ablation.pseudocounts(n_trials=5)
    guessing = -50 * np.log(4)
    distance = (table["quality"] - guessing).abs().groupby([table["method"], table["pseudocount"]])
    for method in ("baum-welch", "path-counting"):
        assert distance.mean()[method].loc[[2, 5, 15, 50]].is_monotonic_decreasing
    assert table.loc[table["method"] == "ensemble", "pseudocount"].isna().all()


def test_the_studies_share_their_trials():
    parts, sweep = ablation.parts(n_trials=3), ablation.pseudocounts(n_trials=3)
    matching = scores(sweep[sweep["pseudocount"] == 5], "baum-welch")
    np.testing.assert_allclose(scores(parts, "baum-welch 5"), matching)


def test_each_variant_is_a_different_trainer():
    table = ablation.parts(n_trials=16).pivot(
        index=["generator", "trial"], columns="method", values="quality"
    )
    assert table["soft"].count() == 3 * 2
    assert not table.drop(columns="soft").T.duplicated().any()


def test_the_corners_reach_the_protocol():
    table = ablation.corners(n_trials=1).query("method == 'uniform'")
    assert len(table) == 48
    np.testing.assert_allclose(table["quality"], -12 * table["length"] * np.log(table["n_symbols"]))
