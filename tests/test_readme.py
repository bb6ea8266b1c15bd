"""The README's example runs as it stands, and gives the right answer."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent


def test_the_example_finds_the_two_states_of_the_diary(monkeypatch, capsys):
    source = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    assert len(source.splitlines()) <= 10
    monkeypatch.chdir(ROOT)
    names = {}
    exec(source, names)
    assert "An HMM helps here" in capsys.readouterr().out

    # The diary was simulated with stays of 0.85 when ill and 0.93 when well.
    model, rows = names["result"].model, names["rows"]
    assert model.emission.symbols == ("cough", "fever", "fine", "tired")
    assert np.allclose(np.diag(model.transition), [0.85, 0.93], atol=0.07)

    file = pd.read_csv("book/practice/diary.csv")
    assert file["symptom"].isna().any() and not file["patient"].is_monotonic_increasing
    for column in file:
        assert rows[column].fillna("").tolist() == file[column].fillna("").tolist()
    for _, own in rows.sort_values("day").groupby("patient"):
        assert own["state"].tolist() == model.viterbi(own["symptom"]).path.tolist()
        assert np.allclose(own["P(0)"], model.posterior(own["symptom"])[:, 0])
    assert (rows.loc[rows["symptom"] == "fever", "state"] == 0).mean() > 0.8
