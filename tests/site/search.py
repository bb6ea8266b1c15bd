"""Search a built site as a reader does, and list what is wrong with the results."""

import re
from urllib.parse import quote

from tests.site.browser import visit

TEX = re.compile(r"\\[A-Za-z(\[]|[_^]\{|\$")
# Drawing is the code that the chapters fold.
FOLDED = re.compile(r"(Show|Hide) the code|\bplt\.(show|subplots)\(|\bax\.set\(")


def search_faults(browser, site, expected):
    """Search for each key of ``expected``, whose value is how the first result's link must end."""
    with visit(browser, site, "search.html") as (page, faults):
        for query, first in expected.items():
            page.goto(f"{site}search.html?q={quote(query)}")
            page.wait_for_selector("#search-results .search-summary:not(:empty)")
            links = page.locator("#search-results li > a").evaluate_all(
                "all => all.map(a => a.href)"
            )
            if not (links and links[0].endswith(first)):
                faults.append(f"wrong first result for {query}: {links[:1]}")
            for text in page.locator("#search-results .context").all_text_contents():
                if TEX.search(text):
                    faults.append(f"TeX in an excerpt: {text}")
                if FOLDED.search(text):
                    faults.append(f"folded code in an excerpt: {text}")
    return faults
