// A tap, Enter or Space enlarges a figure. Another tap, Escape or the button closes it.
(() => {
  const dialog = document.createElement("dialog");
  dialog.className = "zoom";
  dialog.setAttribute("aria-label", "Enlarged figure");
  dialog.innerHTML = '<button type="button">Close</button><div tabindex="0" autofocus></div>';
  dialog.addEventListener("click", () => dialog.close());
  // The theme turns the page on the left and right arrows, which here scroll the figure.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  document.body.append(dialog);

  // `across` and `down` are the point to show, as shares of the figure's width and height.
  function enlarge(image, across = 0, down = 0) {
    const view = dialog.lastElementChild;
    const large = Object.assign(new Image(), { src: image.src, alt: image.alt });
    large.style.aspectRatio = `${image.naturalWidth} / ${image.naturalHeight}`;
    view.replaceChildren(large);
    dialog.showModal();
    view.scrollTo(
      across * view.scrollWidth - view.clientWidth / 2,
      down * view.scrollHeight - view.clientHeight / 2,
    );
  }

  for (const image of document.querySelectorAll("article :is(figure, .cell_output) img")) {
    image.classList.add("zoomable");
    image.tabIndex = 0;
    image.title = "Enlarge";
    image.setAttribute("role", "button");
    image.addEventListener("click", (event) => {
      event.preventDefault();
      enlarge(image, event.offsetX / image.width, event.offsetY / image.height);
    });
    image.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      enlarge(image);
    });
  }
})();
