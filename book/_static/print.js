// Print in the light theme with the scorecard's rules open, and then put the page back.
(() => {
  const root = document.documentElement;
  let restore = null;

  function start() {
    if (restore) return;
    const { theme } = root.dataset;
    const rules = document.querySelectorAll("details.rule:not([open])");
    root.dataset.theme = "light";
    rules.forEach((rule) => (rule.open = true));
    restore = () => {
      root.dataset.theme = theme;
      rules.forEach((rule) => (rule.open = false));
    };
  }

  function finish() {
    restore?.();
    restore = null;
  }

  addEventListener("beforeprint", start);
  addEventListener("afterprint", finish);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? start() : finish()));
})();
