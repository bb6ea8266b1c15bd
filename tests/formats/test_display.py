"""Models as HTML tables."""

from xml.etree import ElementTree

import numpy as np
import pytest

import hmmlit as hl
from tests.reference import FAMILIES, example_model


def tables(model):
    """Each table's rows of text, by its caption. Parsing also checks that the markup is sound."""
    return {
        table.find("caption").text: [[cell.text for cell in row] for row in table.iter("tr")]
        for table in ElementTree.fromstring(model._repr_html_()).iter("table")
    }


def test_the_diary():
    assert tables(hl.examples.diary_model())["Emission probabilities"] == [
        [None, "fine", "cough", "fever"],
        ["well", "0.7", "0.2", "0.1"],
        ["ill", "0.1", "0.4", "0.5"],
    ]


@pytest.mark.parametrize("family", FAMILIES[2:])
def test_the_last_state_shows_its_own_spread(family):
    model = example_model(family, hl.topology.ergodic(2), np.random.default_rng(0))
    covariance = model.emission.covariances[(-1,) * (1 + ("mixture" in family))]
    variances = covariance.diagonal() if "full" in family else covariance
    shown = list(tables(model).values())[-1][-1][1:]
    np.testing.assert_allclose(np.array(shown, float), variances**0.5, rtol=1e-3)


def test_rates_and_tying():
    shown = tables(hl.HMM([1, 0], np.eye(2), hl.Poisson([2.5, 2.5]), "ab", [4, 4]))
    assert shown["Rates"][2] == ["b", "2.5"] and shown["Tied emissions"][2] == ["b", "4"]


def test_labels_stay_text():
    label = "<b>a & b</b> $x$"
    model = hl.HMM([1], [[1]], hl.Categorical([[1]], [label]), [label])
    assert tables(model)["Emission probabilities"] == [[None, label], [label, "1"]]


def test_a_large_model_is_cut_short_and_says_so():
    model = hl.uniform_model(hl.topology.ergodic(300), [f"{m}" * 500 for m in range(1000)])
    assert "Emission probabilities (12 × 12 of 300 × 1,000)" in tables(model)
    assert len(model._repr_html_()) < 10_000
