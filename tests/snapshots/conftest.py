import os

from tests.snapshots.snapshot import SANITISER


def pytest_configure(config):
    config.option.nbval_sanitize_with = SANITISER
    config.option.nbval_current_env = True
    os.environ["TQDM_DISABLE"] = "1"
