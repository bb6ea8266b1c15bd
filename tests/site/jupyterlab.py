"""Serve a folder on loopback with a JupyterLab that has no extensions and no settings."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPTIONS = [
    "--core-mode",
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    "--ip=127.0.0.1",
    "--ServerApp.jpserver_extensions=jupyterlab_jupytext=False",
    # Each of these would ask another host.
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=",
]


@contextlib.contextmanager
def serve(folder):
    """Yield the server's address and its token."""
    with tempfile.TemporaryDirectory() as home:
        own = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"], home)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
        server = subprocess.Popen(command, cwd=folder, env=os.environ | own | {"PATH": path})
        try:
            yield _wait_for(server, Path(home))
        finally:
            server.terminate()
            server.wait()


def _wait_for(server, home, seconds=120):
    deadline = time.monotonic() + seconds
    while server.poll() is None and time.monotonic() < deadline:
        # The server writes this page after its details.
        if any(home.glob("jpserver-*-open.html")):
            details = json.loads(next(home.glob("jpserver-*.json")).read_text("utf-8"))
            return details["url"], details["token"]
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")
