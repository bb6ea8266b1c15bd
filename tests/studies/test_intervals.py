import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hmmlit.studies import intervals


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


def test_split_interval_covers_the_mean_when_splits_share_a_third_of_their_variance():
    rng = np.random.default_rng(0)
    studies = rng.normal(size=(1000, 1)) + np.sqrt(2) * rng.normal(size=(1000, 20))
    wide = np.mean([intervals.split_interval(x, test_ratio=0.5).sign == 0 for x in studies])
    naive = np.mean([intervals.mean_interval(x).sign == 0 for x in studies])
    assert naive < 0.6 and 0.93 < wide < 0.97
