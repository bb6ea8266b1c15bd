import pytest

from tests.site.browser import HTML, chromium, serve


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def site():
    assert (HTML / "index.html").exists(), "there is no book to check: run `make book` first"
    with serve(HTML) as address:
        yield address
