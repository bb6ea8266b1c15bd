import numpy as np
import pandas as pd
import pytest
from hmmlit.studies.claims import Verdict
from scipy import stats

from hmmlit.studies import agreement, intervals


def tidy(**methods):
    wide = pd.DataFrame(methods).rename_axis("trial").reset_index()
    return wide.melt("trial", var_name="method", value_name="quality")


def test_paired_interval_is_the_paired_t_test_in_any_row_order():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    frame = tidy(a=a, b=b).sample(frac=1, random_state=0)
    expected = stats.ttest_rel(a, b).confidence_interval()
    assert intervals.paired_interval(frame, "a", "b") == pytest.approx(((a - b).mean(), *expected))


def test_paired_keeps_settings_apart():
    near, far = tidy(a=[1, 2, 4], b=[2, 1, 4]), tidy(a=[1, 2, 4], b=[11, 13, 14])
    frame = pd.concat([near.assign(cell=2), far.assign(cell=1)])
    table = intervals.paired(frame, "a", "b", by=["cell"])
    assert table["sign"].to_dict() == {2: 0, 1: -1}
    assert table.loc[1, "mean"] == pytest.approx(-31 / 3)
    with pytest.raises(ValueError, match="add columns to `by`"):
        intervals.paired_interval(frame, "a", "b")


def test_what_cannot_be_averaged_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        intervals.mean_interval([-1, -np.inf])
    with pytest.raises(ValueError, match="two or more"):
        intervals.mean_interval([1])
    with pytest.raises(ValueError, match="no row has method 'c'"):
        intervals.differences(tidy(a=[1, 2]), "a", "c")


def test_rank_correlation_interval_covers_the_true_value():
    rng, true = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.25)
    samples = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], size=(400, 60))
    found = [intervals.rank_correlation(pd.Series(x), pd.Series(y)) for x, y in samples.mT]
    assert found[0].mean == pytest.approx(stats.spearmanr(*samples[0].T).statistic)
    assert 0.92 < np.mean([rho.low < true < rho.high for rho in found]) < 0.98


def test_beside_gives_the_sampling_range_of_a_small_study():
    frame = tidy(**dict(zip("ab", np.random.default_rng(0).normal(size=(2, 20_000)), strict=True)))
    printed = pd.Series({"a": 0.5, "b": 2.0})
    means = agreement.beside(frame, printed, n=5)
    assert means["high"].tolist() == pytest.approx([1.96 / np.sqrt(5)] * 2, abs=0.05)
    spreads = agreement.beside(frame, printed, n=5, statistic="std")
    assert spreads.loc["a", "high"] == pytest.approx(stats.chi(4).ppf(0.975) / 2, abs=0.05)
    assert spreads.loc["a", "ours"].high - spreads.loc["a", "ours"].low == pytest.approx(
        2 * 1.96 / np.sqrt(2 * 20_000), rel=0.05
    )
    assert agreement.formatted(means, ".1f").loc["b"].tolist()[2:] == [
        "−0.9\u00a0to\u00a00.9",
        "no",
    ]
    assert means["inside"].tolist() == spreads["inside"].tolist() == [True, False]


@pytest.mark.parametrize(("shift", "expected"), [(5, True), (1, False), (-5, False)])
def test_same_order_needs_every_difference_decided(shift, expected):
    noise = np.array([0.1, -0.1, 0.2, -0.2])
    scores = {"baum-welch": noise, "ensemble": 1 - noise, "path-counting": shift + 2 * noise}
    printed = pd.Series({"baum-welch": 0, "ensemble": 1, "path-counting": 2})
    assert agreement.same_order(tidy(**scores), printed) is expected


def test_graded():
    verdicts = [agreement.graded(*parts) for parts in [(1, 1), (1, 0), (0, 0)]]
    assert verdicts == [Verdict.HOLDS, Verdict.CONDITIONS, Verdict.FAILS]
