import pytest

from hmmlit.studies import cache

CALLS = []


def study(size=3, n_jobs=1):
    CALLS.append(size)
    return list(range(size))


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    """Point the cache at an empty folder, and at a one-file package whose source can change."""
    source = tmp_path / "package" / "model.py"
    source.parent.mkdir()
    source.write_text("RATE = 1")
    monkeypatch.setattr(cache, "__file__", str(source.parent / "studies" / "cache.py"))
    monkeypatch.setattr(cache, "_source_digest", cache._source_digest.__wrapped__)
    monkeypatch.setenv("HMMLIT_CACHE", str(tmp_path / "cache"))
    CALLS.clear()
    return source


def test_with_no_folder_results_are_kept_in_memory_and_handed_out_as_copies(monkeypatch, tmp_path):
    monkeypatch.delenv("HMMLIT_CACHE")
    remembered = cache.cached(study)
    remembered().clear()
    assert (remembered(3, n_jobs=2), remembered(2)) == ([0, 1, 2], [0, 1])
    assert CALLS == [3, 2]
    assert not (tmp_path / "cache").exists()


def test_results_are_keyed_on_the_arguments_but_not_the_workers():
    assert cache.cached(study)() == cache.cached(study)(3, n_jobs=2) == [0, 1, 2]
    assert cache.cached(study)(2) == [0, 1]
    assert CALLS == [3, 2]


def test_an_edit_elsewhere_in_the_package_runs_the_study_again(package):
    cache.cached(study)()
    package.write_text("RATE = 2")
    cache.cached(study)()
    assert CALLS == [3, 3]
