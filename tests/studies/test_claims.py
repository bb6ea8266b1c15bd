import pytest

from hmmlit.studies import claims, verdicts
from hmmlit.studies.claims import Finding, Verdict, claim, finding, scorecard


@pytest.fixture
def runs(monkeypatch):
    """Register three claims in an empty register, and list the ones that get tested."""
    monkeypatch.setattr(claims, "_CLAIMS", {})
    monkeypatch.setattr(verdicts, "__path__", [])
    monkeypatch.delenv("HMMLIT_CACHE", raising=False)
    runs = []
    for id, verdict in {"D1": Verdict.FAILS, "B10": Verdict.HOLDS, "B2": Verdict.HOLDS}.items():

        @claim(id, where="§1", statement="It is so.", rule="Look.", page="part/page")
        def test(id=id, verdict=verdict):
            runs.append(id)
            return Finding(verdict, f"We saw {id}.")

    return runs


def test_a_finding_runs_only_its_own_test_and_only_once(runs):
    assert finding("D1").verdict is Verdict.FAILS
    assert finding("D1").result == "We saw D1."
    assert runs == ["D1"]


def test_the_scorecard_is_in_the_order_of_the_papers(runs):
    table = scorecard()
    assert table.index.tolist() == ["B2", "B10", "D1"]
    assert table["verdict"].tolist() == ["holds", "holds", "does not hold"]


def test_the_disk_cache_tells_apart_tests_that_share_a_name(runs, monkeypatch, tmp_path):
    monkeypatch.setenv("HMMLIT_CACHE", str(tmp_path))
    expected = ["We saw B2.", "We saw B10.", "We saw D1."]
    assert scorecard()["result"].tolist() == expected
    monkeypatch.setattr(claims, "_CLAIMS", dict.fromkeys(runs))  # no test can run again
    assert scorecard()["result"].tolist() == expected


def test_an_unknown_id_lists_the_known_ones(runs):
    with pytest.raises(ValueError, match="no claim 'B3'; the claims are B2, B10, D1"):
        finding("B3")


def test_an_id_cannot_be_taken_twice(runs):
    with pytest.raises(ValueError, match="B2 is registered twice"):
        claim("B2", where="", statement="", rule="", page="")(lambda: None)
