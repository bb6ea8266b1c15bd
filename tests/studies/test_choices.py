import pandas as pd
import pytest

from hmmlit.studies import choices


@pytest.fixture(scope="module")
def sweep():
    return choices.sweep(n_trials=4)


def test_every_combination_is_ranked_once(sweep):
    table = choices.rankings(sweep)
    keys = [*choices.WORLDS, *choices.TRAINING, "floor"]
    assert len(table) == table[keys].nunique().prod() == 720
    assert not table.duplicated(keys).any()


def test_a_choice_moves_exactly_the_methods_that_it_affects(sweep):
    table = choices.rankings(sweep)
    keys = [*choices.WORLDS, *choices.TRAINING, "floor"]
    for choice in choices.TRAINING:
        groups = table.groupby([key for key in keys if key != choice])
        for method, affected_by in choices.AFFECTED_BY.items():
            assert (groups[method].nunique() > 1).any() == (choice in affected_by)


def test_rankings_of_planted_scores(sweep):
    trainer = sweep["method"].str.split().str[0]
    wobble = (trainer == "path-counting") * (sweep["trial"] % 2 - 0.5)
    levels = trainer.map({"ensemble": 100, "path-counting": 0.1}).fillna(0)
    planted = sweep.assign(quality=levels + wobble + 1000 * sweep["trial"])
    outcomes = choices.rankings(planted)[["ranking", "winner_decided", "loser_decided"]]
    assert outcomes.drop_duplicates().to_numpy().tolist() == [["EPB", True, False]]


def test_small_floors_leave_path_counting_alone(sweep):
    scores = sweep.query("method.str.startswith('path') and floor < 1 / 16")
    spread = scores.groupby([*choices.WORLDS, "method", "trial"])["quality"].std()
    assert pd.notna(spread).all() and spread.max() < 1e-9
