"""Saved models come back exactly, and damaged files are refused."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import hmmlit as hl
from tests.reference import FAMILIES, example_model

FIXTURES = Path(__file__).parent / "fixtures"
INITIAL, TRANSITION = [0.8, 0.2], [[0.8, 0.2], [0.4, 0.6]]
VERSION_1 = {
    "categorical": hl.HMM(
        INITIAL,
        TRANSITION,
        hl.Categorical([[0.7, 0.3], [0.1, 0.9]], ["fine", "fièvre"]),
        ["well", "ill"],
    ),
    "gaussian": hl.HMM(
        INITIAL, TRANSITION, hl.Gaussian([[0, 1], [2, 3]], [[[2, 1], [1, 2]], np.eye(2)])
    ),
    "mixture": hl.HMM(
        INITIAL,
        TRANSITION,
        hl.GaussianMixture([[0.5, 0.5], [0.1, 0.9]], [[0, 1], [2, 3]], [[1, 2], [3, 4]]),
    ),
    "poisson": hl.HMM(INITIAL, TRANSITION, hl.Poisson([2.5, 2.5]), [("a", 1), ("a", 2)], [0, 0]),
}


class Rates(hl.Poisson):
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", VERSION_1)
def test_files_of_version_1_still_load(name):
    assert hl.load(FIXTURES / f"{name}.json") == VERSION_1[name]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_trained_model_comes_back_bit_for_bit(family, path):
    start = example_model(family, hl.topology.left_right(3), np.random.default_rng(0))
    model = hl.baum_welch(start, start.sample(20, 10, rng=0).observations, 3, tol=0).model
    model.save(path)
    assert hl.load(path) == model


def test_labels_keep_their_types(path):
    labels = ("1", 1, 2.5, False, ("a", (0, 1)), '咳\n"')
    hl.HMM(np.ones(6) / 6, np.eye(6), hl.Categorical(np.eye(6), labels), labels).save(path)
    assert repr(hl.load(path).states) == repr(hl.load(path).emission.symbols) == repr(labels)


def test_a_label_that_json_cannot_hold_is_refused(path):
    with pytest.raises(ValueError, match="b'x' cannot be saved"):
        hl.examples.diary_model().replace(states=[b"x", "y"]).save(path)
    assert not list(path.parent.iterdir())


def test_a_family_of_ones_own_must_be_passed_in(path):
    model = hl.HMM([1], [[1]], Rates([3.0]))
    model.save(path)
    with pytest.raises(ValueError, match=r"'Rates'.*families="):
        hl.load(path)
    assert hl.load(path, [Rates]) == model


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    VERSION_1["poisson"].save(path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        VERSION_1["gaussian"].save(path)
    assert hl.load(path) == VERSION_1["poisson"] and list(path.parent.iterdir()) == [path]


def test_saving_again_keeps_links_and_permissions(path):
    path.touch(0o600)
    (link := path.with_name("latest.json")).symlink_to(path)
    VERSION_1["poisson"].save(link)
    assert hl.load(path) == VERSION_1["poisson"] and path.stat().st_mode & 0o777 == 0o600


def test_every_truncation_is_refused(path):
    whole = (FIXTURES / "categorical.json").read_bytes().rstrip()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            hl.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2.*upgrade"),
        ({"format": "other"}, "not a saved model"),
        ({"transition": [[0.8, 0.2], [0.4, 0.9]]}, "damaged: row 1 of transition"),
        ({"transition": [[1], [0.4, 0.6]]}, "equal length"),
        ({"initial": ["0.8", "0.2"]}, "numbers"),
        ({"initial": [float("nan"), 1]}, "finite"),
        ({"states": "ab"}, "list of labels"),
        ({"tied": [0, 0]}, "tied"),
        ({"emission": {"probs": [[1], [1]]}}, "lacks the field 'symbols'"),
        ({"extra": 1}, "unknown field 'extra'"),
    ],
)
def test_damage_is_named(change, message, path):
    fields = json.loads((FIXTURES / "categorical.json").read_bytes())
    path.write_text(json.dumps(fields | change))
    with pytest.raises(ValueError, match=message):
        hl.load(path)


@pytest.mark.parametrize("junk", [True, "x", [], {}, [{}, {}], [[10**400]], -1])
def test_any_field_of_the_wrong_kind_is_refused(junk, path):
    fields = json.loads((FIXTURES / "gaussian.json").read_bytes())
    for name in fields:
        path.write_text(json.dumps(fields | {name: junk}))
        with pytest.raises(ValueError, match=r"model\.json"):
            hl.load(path)
