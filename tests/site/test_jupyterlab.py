"""A student unpacks the site's archive, and uses it in a real JupyterLab with no extensions."""

import json
import re
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from book._tools.plain_notebooks.page import START
from book._tools.plain_notebooks.preface import ARCHIVE
from tests.site import jupyterlab
from tests.site.browser import HTML

PATIENCE = 300_000  # milliseconds: the first run compiles
# Draw every cell, and not only those in view. Ask no question about news.
SETTINGS = {
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
}


@pytest.fixture
def folder(tmp_path):
    zipfile.ZipFile(HTML / "notebooks" / ARCHIVE).extractall(tmp_path)
    return tmp_path / ARCHIVE.removesuffix(".zip")


@pytest.fixture
def lab(browser, folder):
    with jupyterlab.serve(folder) as (address, token), browser.new_page() as page:
        page.set_viewport_size({"width": 1280, "height": 1400})
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        for plugin, values in SETTINGS.items():
            url = f"{address}lab/api/settings/{plugin}?token={token}"
            assert page.request.put(url, data={"raw": json.dumps(values)}, max_retries=5).ok
        page.goto(f"{address}lab/tree/{START}?token={token}")
        yield page


def command(lab, name):
    lab.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)


def notebook_titled(lab, title):
    panel = lab.locator(".jp-NotebookPanel", has=lab.locator("h1", has_text=title))
    panel.wait_for(state="attached")
    return panel


def test_a_chapter_is_read_changed_and_run(lab, folder):
    lab.get_by_role("link", name=re.compile(r"^\d+\. Viterbi")).click()
    shown = notebook_titled(lab, ". Viterbi")
    assert (
        json.loads(lab.locator("#jupyter-config-data").text_content())["federated_extensions"] == []
    )

    shown.locator(".cm-line", has_text=re.compile(r"^seed = 0")).click()
    lab.keyboard.press("Home")
    lab.keyboard.press("Shift+End")
    lab.keyboard.type("seed = 5")
    lab.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
    command(lab, "notebook:run-all-cells")
    command(lab, "docmanager:save")
    (path,) = folder.glob("*-viterbi.ipynb")
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert any("seed = 5" in cell.source and cell.metadata.get("tags") for cell in code)
    assert all(cell.execution_count for cell in code)
    assert [out for cell in code for out in cell.outputs if out.output_type == "error"] == []
    expect(shown.locator(".jp-OutputArea img").first).to_be_visible()

    prose = shown.locator(".jp-RenderedMarkdown")
    expect(prose.locator("mjx-container[display] mjx-labels").first).to_be_attached()
    expect(prose.locator("mjx-merror")).to_have_count(0)
    assert not re.search(r"\{[\w:]+\}|:::|\$|\*\*", "\n".join(prose.all_inner_texts()))

    # Drawing code is folded, and so is all of a solution, though it has run.
    expect(shown.locator(".jp-Placeholder", has_text="# Draw Fig.").first).to_be_visible()
    solution = shown.locator(".jp-CodeCell", has_text="# Solution to").first
    expect(solution).to_be_hidden()
    shown.locator(".jp-showHiddenCellsButton").first.click()
    expect(solution.locator(".jp-OutputArea-output").first).to_be_visible()

    link = prose.locator("a[href*='reference-api.ipynb']", has_text="viterbi").first
    name = link.get_attribute("href").partition("#")[2]
    link.click()
    heading = notebook_titled(lab, "API").get_by_role("heading", name=name).first
    expect(heading).to_be_in_viewport(timeout=60_000)
