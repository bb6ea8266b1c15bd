"""A model as labelled HTML tables, for notebooks."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.emissions.mixture import GaussianMixture

if TYPE_CHECKING:
    from hmmlit.model import HMM

#: The rows and the columns of a table that are shown, and the characters of a label.
MOST_SHOWN = 12
LONGEST_LABEL = 30

Table = tuple[str, np.ndarray, Sequence[Any], Sequence[Any]]


def model_html(model: "HMM") -> str:
    """Return the parameters as tables, in the model's own labels and cut short if large.

    Examples
    --------
    >>> import hmmlit as hl
    >>> "<th>ill</th><td>0.4</td><td>0.6</td>" in model_html(hl.examples.diary_model())
    True
    """
    tables: list[Table] = [
        ("Initial law", model.initial, model.states, ["start"]),
        ("Transitions, row to column", model.transition, model.states, model.states),
        *_emission_tables(model),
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


def _emission_tables(model: "HMM") -> Iterator[Table]:
    emission, rows = model.emission, model.states
    if isinstance(emission, Categorical):
        yield "Emission probabilities", emission.probs, rows, emission.symbols
    elif isinstance(emission, Gaussian | GaussianMixture):
        if isinstance(emission, GaussianMixture):
            components = range(emission.weights.shape[1])
            yield "Weights, by component", emission.weights, rows, components
            rows = tuple(f"{state}: {c}" for state in rows for c in components)
        variances, note = emission.covariances, ""
        if variances.ndim > emission.means.ndim:
            variances, note = np.diagonal(variances, axis1=-2, axis2=-1), " (full covariance)"
        features = range(emission.n_features)
        yield "Means, by feature", emission.means, rows, features
        yield f"Standard deviations{note}", np.sqrt(variances), rows, features
    else:
        for name, array in emission.parameters.items():
            yield name.capitalize(), np.asarray(array), rows, range(np.size(array) // len(rows))


def _table(title: str, values: np.ndarray, rows: Sequence[Any], columns: Sequence[Any]) -> str:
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


def _label(label: Any) -> str:
    text = str(label)
    return f"<th>{escape(text if len(text) <= LONGEST_LABEL else text[:LONGEST_LABEL] + '…')}</th>"
