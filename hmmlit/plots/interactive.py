"""A figure with a slider that needs neither a kernel nor a network."""

import base64
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from typing import TypeVar

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

Value = TypeVar("Value")

MAX_FRAMES = 100

# The handler finds its own elements, so the markup has no ids to clash or to change between builds.
_ON_INPUT = (
    "const box = this.closest('.hmmlit-slider'), image = box.querySelector('img');"
    "const [text, alt, source] = (box.frames ??= JSON.parse(box.dataset.frames))[this.value];"
    "box.first ??= image.src; image.src = source ?? box.first; image.alt = alt;"
    "box.querySelector('output').textContent = text; this.setAttribute('aria-valuetext', text);"
)

# Without data-lm-suppress-shortcuts, JupyterLab would take the arrow keys for itself.
_HTML = """\
<div class="hmmlit-slider tex2jax_ignore mathjax_ignore" data-frames='{frames}'>
<img src="{source}" alt="{alt}"
 style="display:block;max-width:100%;height:auto;margin:auto">
<label style="display:flex;flex-wrap:wrap;align-items:center;gap:0 .8em;max-width:36em;margin:auto">
<span>{label}</span>
<input type="range" min="0" max="{last}" value="{start}" autocomplete="off" aria-label="{label}"
 aria-valuetext="{text}" style="flex:1 1 8em;min-width:0;height:2.2em"
 data-lm-suppress-shortcuts oninput="{on_input}">
<output style="font-weight:600;min-width:{width}ch;max-width:100%">{text}</output>
</label>
<noscript><style>.hmmlit-slider input {{display:none}}</style></noscript>
</div>"""


@dataclass(frozen=True, repr=False)
class Slider:
    """What `slider` returns: PNG frames with their texts, which a notebook shows as HTML."""

    label: str
    texts: tuple[str, ...]
    alts: tuple[str, ...]
    images: tuple[bytes, ...]
    start: int

    def __repr__(self) -> str:
        return f"<Slider {self.label!r} with {len(self.images)} frames>"

    def _repr_png_(self) -> bytes:
        return self.images[self.start]

    def _repr_html_(self) -> str:
        sources: list[str | None] = [
            "data:image/png;base64," + base64.b64encode(image).decode() for image in self.images
        ]
        shown, sources[self.start] = sources[self.start], None  # the <img> already holds it
        return _HTML.format(
            frames=escape(json.dumps(list(zip(self.texts, self.alts, sources, strict=True)))),
            source=shown,
            alt=escape(self.alts[self.start]),
            label=escape(self.label),
            text=escape(self.texts[self.start]),
            width=max(map(len, self.texts)) + 1,
            last=len(self.images) - 1,
            start=self.start,
            on_input=_ON_INPUT,
        )


def _default_text(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def slider(
    draw: Callable[[Value], Figure],
    values: Iterable[Value],
    *,
    label: str,
    alt: str | Callable[[Value], str],
    text: Callable[[Value], str] = _default_text,
    start: int = 0,
) -> Slider:
    """Draw one frame for each value now, and let the reader move between them later.

    The frames travel inside the page. The slider answers to the arrow keys, and where scripts do
    not run the reader sees the starting frame.

    Parameters
    ----------
    draw : callable
        ``draw(value)`` returns a Figure, of the same size for every value. It may return the same
        Figure each time, updated, which is faster. Fix the axis limits so that frames compare.
    values : iterable
        The slider's positions, from left to right: at most 100.
    label : str
        The name shown beside the slider, as plain text.
    alt : str or callable
        A description for readers who cannot see the figure, or a function that gives each value's.
    text : callable, optional
        Writes a value beside the slider. By default floats get three significant digits.
    start : int, optional
        The position in `values` of the frame shown first. Negative positions count from the end.

    Returns
    -------
    Slider
        Leave it as the last expression of a notebook cell.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import hmmlit as hl
    >>> def draw(stay):
    ...     figure, ax = plt.subplots(figsize=(3, 2))
    ...     ax.plot([stay**steps for steps in range(10)])
    ...     return figure
    >>> hl.plots.slider(draw, [0.5, 0.9], label="Stay", alt="A geometric decay")
    <Slider 'Stay' with 2 frames>
    """
    positions = list(values)
    if not 1 <= len(positions) <= MAX_FRAMES:
        raise ValueError(f"a slider takes 1 to {MAX_FRAMES} values, not {len(positions)}")
    if not -len(positions) <= start < len(positions):
        raise ValueError(f"start={start} is not a position among the {len(positions)} values")
    return Slider(
        label,
        texts=tuple(map(text, positions)),
        alts=tuple(alt if isinstance(alt, str) else alt(value) for value in positions),
        images=tuple(_png(draw(value)) for value in positions),
        start=start % len(positions),
    )


def _png(figure: Figure) -> bytes:
    """Render and close a figure. With 256 colours a frame is about a third of the size."""
    if not isinstance(figure, Figure):
        raise TypeError(f"draw must return a matplotlib Figure, not {type(figure).__name__}")
    raw, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", facecolor="white", pil_kwargs={"compress_level": 0})
    plt.close(figure)
    Image.open(raw).convert("RGB").quantize().save(packed, "png")
    return packed.getvalue()
