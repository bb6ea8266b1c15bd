import os
from unittest import mock

import pytest

from tests.chapters import toy_book
from tests.chapters.verdicts import verdicts


@pytest.fixture(autouse=True)
def own_environment():
    with mock.patch.dict(os.environ):
        yield


def test_each_claim_is_judged_with_the_given_seed_in_the_order_of_the_ids(tmp_path):
    found = verdicts(1, toy_book.write(tmp_path))
    assert list(found.items()) == [("B2", "does not hold"), ("B10", "does not hold")]


def test_a_chapter_that_fails_judges_nothing(tmp_path, capsys):
    root = toy_book.write(tmp_path, "```{code-cell} ipython3\n1 / seed\n```")
    assert verdicts(0, root) == {"B2": None, "B10": None}
    assert "part/one failed" in capsys.readouterr().err
