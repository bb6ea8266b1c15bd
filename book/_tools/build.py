"""Execute and build the book from clean, or one page of it, with warnings as errors.

This is ``jupyter-book build -W --keep-going .`` on all cores, which that command cannot use.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

import joblib
import matplotlib.font_manager  # noqa: F401 (builds the font cache, or a page would report doing so)
from jupyter_book.sphinx import build_sphinx

ROOT = Path(__file__).resolve().parents[2]


def build(out: Path, page: str | None) -> bool:
    """Build into ``out/html``, and say whether all went well."""
    for folder in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(out / folder, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    overrides: dict[str, object] = {"latex_individualpages": False}
    if page:
        toc = out / "toc.yml"
        toc.write_text(f"root: book/{page}\nentries: [file: book/reference/references]\n")
        overrides |= {"external_toc_path": str(toc), "suppress_warnings": ["ref"]}
    else:
        # Raised in one of Sphinx's workers, an error loses its message. A warning keeps it.
        overrides |= {"nb_execution_raise_on_error": False, "nb_execution_show_tb": True}
    jobs = joblib.cpu_count()
    # The pages fill the cores, so a page's own workers would only cost their start.
    os.environ.update(TQDM_DISABLE="1", LOKY_MAX_CPU_COUNT="1")
    status = build_sphinx(
        ROOT,
        out / "html",
        noconfig=True,
        path_config=ROOT / "_config.yml",
        confoverrides=overrides,
        jobs=jobs,
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    return status == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", help="such as foundations/viterbi")
    parser.add_argument("--out", type=Path, default=ROOT / "_build")
    arguments = parser.parse_args()
    sys.exit(0 if build(arguments.out.resolve(), arguments.page) else 1)
