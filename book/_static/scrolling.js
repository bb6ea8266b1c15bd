// Mark whatever is too wide for its box, so that phone.css can show that it scrolls.
(() => {
  const BOXES = "pre, div.math > mjx-container, span.math, div.output, .pst-scrollable-table-container, .sig";
  const SLACK = 2; // px: an italic letter or a limit may overhang its box
  const PINNED_SHARE = 0.6; // of the box, at most, so that the other columns can still be read

  const article = document.querySelector("article");
  if (!article) return;

  function pinRowNames(box) {
    const table = box.querySelector("table");
    const [first] = table?.tBodies[0]?.rows ?? [];
    if (!first) return;
    const left = table.getBoundingClientRect().left;
    const right = (cell) => cell.getBoundingClientRect().right - left;
    const names = [...first.cells].filter((cell, k) => k === 0 || cell.tagName === "TH");
    const edge = Math.max(...names.map(right).filter((x) => x <= PINNED_SHARE * box.offsetWidth));
    const cells = [...table.querySelectorAll("th, td")].filter((cell) => right(cell) <= edge + 1);
    const offsets = cells.map((cell) => cell.getBoundingClientRect().left - left);
    cells.forEach((cell, k) => {
      cell.classList.add("row-name");
      cell.style.left = `${offsets[k]}px`;
    });
  }

  function isCut(box) {
    if (box.matches("span.math")) {
      return box.firstElementChild?.offsetWidth > box.offsetWidth + SLACK;
    }
    // The cue takes some of the box's width, which must not count as lacking.
    const room = box.classList.contains("scrolls") ? box.offsetWidth : box.clientWidth;
    return box.scrollWidth > room + SLACK && getComputedStyle(box).overflowX !== "visible";
  }

  function markEnd(box) {
    const atEnd = box.scrollLeft > 0 && box.scrollLeft + box.clientWidth >= box.scrollWidth - SLACK;
    box.classList.toggle("scrolled-to-end", atEnd);
  }

  function update() {
    article.querySelectorAll(".row-name").forEach((cell) => cell.classList.remove("row-name"));
    const boxes = [...article.querySelectorAll(BOXES)];
    const cut = new Set(boxes.filter(isCut));
    boxes.forEach((box) => box.classList.toggle("scrolls", cut.has(box)));
    cut.forEach((box) => {
      box.tabIndex = 0; // so that the arrow keys scroll it
      markEnd(box);
      pinRowNames(box);
    });
  }

  // The article changes size when the window does, when a fold opens and when maths is set.
  new ResizeObserver(() => requestAnimationFrame(update)).observe(article);
  article.addEventListener("scroll", ({ target }) => markEnd(target), { capture: true });
  addEventListener("load", () => window.MathJax?.startup?.promise.then(update));
})();
