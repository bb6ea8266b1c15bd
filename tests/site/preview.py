"""Check one built page in Chromium, and save screenshots of it beside the build."""

import argparse
import shutil
import sys
from pathlib import Path

from tests.site.browser import DESKTOP, PHONE, chromium, content_faults, serve, visit

STRIP_HEIGHT = 1800


def save_screenshots(page, folder, size):
    """Save the unfolded article in strips, and each figure on its own."""
    page.set_viewport_size(size)
    page.add_style_tag(content=".bd-header-article, #pst-back-to-top {display: none !important}")
    for number, figure in enumerate(page.locator("article .cell_output img").all(), 1):
        figure.screenshot(path=folder / f"figure-{number}.png")
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    box = page.locator("article").bounding_box()
    for number, top in enumerate(range(0, int(box["height"]), STRIP_HEIGHT), 1):
        clip = box | {"y": box["y"] + top, "height": min(STRIP_HEIGHT, box["height"] - top)}
        page.screenshot(path=folder / f"page-{number}.png", clip=clip, full_page=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", help="such as foundations/viterbi")
    parser.add_argument("--out", type=Path, default=Path("_build"), help="the folder built into")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--phone", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.out / "screenshots"
    shutil.rmtree(folder, ignore_errors=True)
    path, scheme = f"book/{arguments.page}.html", "dark" if arguments.dark else "light"
    with (
        serve(arguments.out / "html") as site,
        chromium() as browser,
        visit(browser, site, path, color_scheme=scheme) as (page, faults),
    ):
        faults += content_faults(page)
        save_screenshots(page, folder, PHONE if arguments.phone else DESKTOP)
    print(*faults or ["The browser found no faults."], sep="\n")
    print(f"In {folder}:", *sorted(path.name for path in folder.iterdir()))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
