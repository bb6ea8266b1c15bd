import numpy as np

from hmmlit.studies import accuracy, gestures


def test_the_test_rows_play_no_part_in_choosing_the_settings(monkeypatch):
    monkeypatch.setattr(accuracy, "LIBRAS_GRID", {"n_states": [1, 6], "pseudocount": [0.1]})
    honest = accuracy.libras_split(np.random.default_rng(99))
    assert honest["n_states"] == 6

    symbols, labels = gestures.load("libras")
    _, test = gestures.split(labels, 24, np.random.default_rng(99))
    spoilt = symbols.copy()
    spoilt[np.concatenate(test)] = 0
    monkeypatch.setattr(gestures, "load", lambda _: (spoilt, labels))
    again = accuracy.libras_split(np.random.default_rng(99))
    assert again.pop("accuracy") < 0.1 < honest.pop("accuracy")
    assert again == honest
