"""A model as labelled HTML tables, for notebooks."""

from collections.abc import Hashable, Sequence
from html import escape

import numpy as np

from hmmlit.emissions.base import Shown
from hmmlit.model import HMM

#: The rows and the columns of a table that are shown, and the characters of a label.
MOST_SHOWN = 12
LONGEST_LABEL = 30


def model_html(model: HMM) -> str:
    """Return the parameters as tables, in the model's own labels and cut short if large.

    Examples
    --------
    >>> import hmmlit as hl
    >>> "<th>ill</th><td>0.4</td><td>0.6</td>" in model_html(hl.examples.diary_model())
    True
    """
    tables: list[Shown] = [
        ("Initial law", model.initial, model.states, ["start"]),
        ("Transitions, row to column", model.transition, model.states, model.states),
        *model.emission._shown(model.states),
    ]
    if model.tied is not None:
        tables.append(("Tied emissions", model.tied, model.states, ["group"]))
    # The two classes stop MathJax from reading a label as TeX.
    return (
        '<div class="hmmlit-model mathjax_ignore tex2jax_ignore">'
        f"<p>{escape(repr(model)[1:-1])}</p>"
        '<div style="display:flex;flex-wrap:wrap;gap:0 2em;align-items:flex-start">'
        f"{''.join(_table(*table) for table in tables)}</div></div>"
    )


def _table(
    title: str, values: np.ndarray, rows: Sequence[Hashable], columns: Sequence[Hashable]
) -> str:
    shown = values.reshape(len(rows), len(columns))[:MOST_SHOWN, :MOST_SHOWN]
    if shown.size < values.size:
        title += f" ({len(shown)} × {shown.shape[1]} of {len(rows):,} × {len(columns):,})"
    more = "<td>…</td>" * (len(columns) > MOST_SHOWN)
    head = "".join(map(_label, columns[:MOST_SHOWN]))
    body = "".join(
        f"<tr>{_label(row)}{''.join(f'<td>{value:.4g}</td>' for value in line)}{more}</tr>"
        for row, line in zip(rows, shown, strict=False)
    )
    body += "<tr><th>⋮</th></tr>" * (len(rows) > MOST_SHOWN)
    return (
        '<div style="max-width:100%;overflow-x:auto"><table class="dataframe">'
        f'<caption style="caption-side:top;white-space:nowrap">{escape(title)}</caption>'
        f"<thead><tr><td></td>{head}{more}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _label(label: Hashable) -> str:
    text = str(label)
    return f"<th>{escape(text if len(text) <= LONGEST_LABEL else text[:LONGEST_LABEL] + '…')}</th>"
