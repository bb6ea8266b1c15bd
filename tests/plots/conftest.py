import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import hmmlit as hl


@pytest.fixture(autouse=True)
def _clean_matplotlib():
    with mpl.rc_context():
        yield
    plt.close("all")


@pytest.fixture
def diary():
    return hl.examples.diary_model()


@pytest.fixture
def gaussian():
    emission = hl.Gaussian([[0.0, 10.0], [5.0, -10.0]], [[1.0, 1.0], [1.0, 1.0]])
    return hl.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emission)
