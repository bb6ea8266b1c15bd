// Maths and images move the text as they load. Go back to a link's target once they have,
// unless the reader has moved on.
(() => {
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  let moved = false;
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(type, () => (moved = true), { once: true, passive: true });
  }
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    if (!moved) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  });
})();
