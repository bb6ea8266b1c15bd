// Checks that run inside a page. Each returns a list of faults, in words.
window.checks = (() => {
  const article = document.querySelector("article") ?? document.body;
  const all = (selector) => [...article.querySelectorAll(selector)];
  const excerpt = (node) => node.textContent.trim().replace(/\s+/g, " ").slice(0, 100);

  // TeX, MyST roles and directives, Markdown, reST, and the reprs of NumPy scalars.
  const RAW = /\$|\\[a-zA-Z]{2,}|\{[a-z:-]+\}|:::|`|\*\*\w[^*]*\*\*|\]\(|\|\s*:?--|:[a-z]+:\S|np\.(float|int|str_|True_|False_)/;
  const STRAY_REPR = /<(matplotlib|seaborn|Axes|Figure)|^Text\(| at 0x[0-9a-f]+>/m;

  const SLACK = 2; // px: an italic letter or a limit may overhang its box

  function scrollsInside(element) {
    for (let box = element.parentElement; box && box !== article; box = box.parentElement) {
      if (["auto", "scroll"].includes(getComputedStyle(box).overflowX)) return true;
    }
    return false;
  }

  const shown = (node) => node.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const frame = () => new Promise(requestAnimationFrame);

  // The boxes whose content is wider than they are, and which do not let it spill out.
  const cutBoxes = (slack = SLACK) =>
    all(":not(mjx-container *, pre *, svg *, input, .visually-hidden)").filter(
      (node) =>
        node.clientWidth &&
        node.scrollWidth > node.offsetWidth + slack &&
        getComputedStyle(node).overflowX !== "visible",
    );

  function rowNamesStay(box) {
    const name = box.querySelector("tbody tr > *");
    if (!name) return true;
    box.scrollTo({ left: box.scrollWidth, behavior: "instant" });
    const stays = name.getBoundingClientRect().left >= box.getBoundingClientRect().left - 1;
    box.scrollTo({ left: 0, behavior: "instant" });
    return stays;
  }

  return {
    // The page's own scripts answer a change of layout within two frames.
    async settle() {
      await document.fonts.ready;
      for (let k = 0; k < 3; k++) await frame();
    },

    unfold() {
      all("details").forEach((details) => (details.open = true));
      all(".toggle-hidden").forEach((box) => box.classList.remove("toggle-hidden"));
    },

    maths() {
      // MathJax shows an unknown command in red, and not as an error.
      const broken = all("mjx-merror, mjx-assistive-mml mtext[mathcolor=red]");
      const untouched = all(".math").filter((node) => !node.querySelector("mjx-container"));
      return [
        ...broken.map((node) => `TeX error: ${node.dataset.mjxError ?? ""} ${excerpt(node)}`),
        ...untouched.map((node) => `TeX not rendered: ${excerpt(node)}`),
      ];
    },

    // A cut equation can look complete, so each must fit, even on a phone.
    cutEquations() {
      return all("div.math > mjx-container").flatMap((node) => {
        const excess = node.scrollWidth - node.offsetWidth;
        if (excess <= SLACK) return [];
        const number = node.parentElement.querySelector(".eqno")?.firstChild.data ?? "";
        const [{ math }] = MathJax.startup.document.getMathItemsWithin(node.parentElement);
        const tex = math.replace(/\\(begin|end)\{\w+\}|\s+/g, " ").trim().slice(0, 70);
        return [`equation cut at ${innerWidth} px, by ${excess} px: ${number} ${tex}`];
      });
    },

    scrolling() {
      return cutBoxes().flatMap((box) => {
        const { overflowX, backgroundImage, borderRightWidth } = getComputedStyle(box);
        const where = `at ${innerWidth} px: ${excerpt(box)}`;
        if (!["auto", "scroll"].includes(overflowX)) return [`clipped ${where}`];
        const cue = backgroundImage.startsWith("url(") && parseFloat(borderRightWidth) >= 10;
        if (!cue) return [`no scroll cue ${where}`];
        return rowNamesStay(box) ? [] : [`row names scroll away ${where}`];
      });
    },

    inlineScrollbars() {
      const hasBar = (node) => {
        const { overflowX, scrollbarWidth } = getComputedStyle(node);
        const scrolls = overflowX === "auto" && node.scrollWidth > node.clientWidth;
        return (scrolls || overflowX === "scroll") && scrollbarWidth !== "none";
      };
      return all("span.math").filter(hasBar).map((node) => `scrollbar on inline maths: ${excerpt(node)}`);
    },

    // What is printed of a page whose reader has unfolded nothing.
    paper() {
      const list = (fault, nodes) => nodes.map((node) => `${fault}: ${excerpt(node)}`);
      const folded = all(".solution > :not(.admonition-title), details.rule > :not(summary)");
      const loose = (figure) => getComputedStyle(figure).breakInside !== "avoid";
      const dark = getComputedStyle(article).color.match(/\d+/g).slice(0, 3).some((level) => level > 128);
      return [
        ...(dark ? ["printed in the dark theme"] : []),
        ...list("control printed", all("details.hide > summary, button").filter(shown)),
        ...list("folded in print", folded.filter((node) => !shown(node))),
        ...list("caption may leave its figure", all("figure").filter(loose)),
      ];
    },

    cutOnPaper() {
      return cutBoxes().map((box) => `cut in print: ${excerpt(box)}`);
    },

    markup() {
      const faults = [];
      const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const { data, parentElement } = texts.currentNode;
        const at = data.search(RAW);
        if (at >= 0 && !parentElement.closest("pre, code, script, noscript, style, .math, .sig")) {
          faults.push(`raw markup: ${data.slice(Math.max(at - 40, 0), at + 40).trim()}`);
        }
      }
      const reprs = all(".cell_output pre").filter((node) => STRAY_REPR.test(node.textContent));
      return [...faults, ...reprs.map((node) => `stray output: ${excerpt(node)}`)];
    },

    images() {
      // Where alt text is missing, Sphinx puts the file's name.
      const described = (image) => image.alt.trim() && !/\.(png|svg|jpe?g|webp)$/.test(image.alt);
      return all("img").flatMap((image, index) => [
        ...(image.naturalWidth ? [] : [`broken image: number ${index + 1}`]),
        ...(described(image) ? [] : [`no alt text: image ${index + 1}`]),
      ]);
    },

    overflow() {
      const { clientWidth, scrollWidth } = document.documentElement;
      const outside = all(":not(mjx-container *)").filter(
        (node) => node.getBoundingClientRect().right > clientWidth + 1 && !scrollsInside(node),
      );
      if (!outside.length && scrollWidth <= clientWidth) return [];
      return [`overflow at ${clientWidth} px: ${excerpt(outside[0] ?? article)}`];
    },
  };
})();
