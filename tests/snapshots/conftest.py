import contextlib
import os

import pytest
from nbval.plugin import IPyNbCell

from tests.snapshots.snapshot import SANITISER, SNAPSHOTS, pages, workspace


def pytest_configure(config):
    config.option.nbval_sanitize_with = SANITISER
    config.option.nbval_current_env = True
    os.environ["TQDM_DISABLE"] = "1"


@pytest.hookimpl(trylast=True)
def pytest_runtest_setup(item):
    """Move a page's kernel, which nbval starts beside the snapshot, to a folder with its data."""
    if not isinstance(item, IPyNbCell) or item.cell_num or SNAPSHOTS not in item.path.parents:
        return
    page = item.path.relative_to(SNAPSHOTS).with_suffix("").as_posix()
    if page in pages():
        cleanup, kernel = contextlib.ExitStack(), item.parent.kernel
        item.config.add_cleanup(cleanup.close)
        folder = str(cleanup.enter_context(workspace(page)))
        kernel.await_idle(kernel.execute_cell_input(f"__import__('os').chdir({folder!r})"), 60)
