"""The verdicts on memory and capacity: B12, B13, B15 and B16."""

import numpy as np

from hmmlit.studies import capacity
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.independence import ZERO
from hmmlit.studies.universal import universal

PAGE = "bilmes/capacity"


@claim(
    "B12",
    where="§3.9",
    statement="A hidden chain of higher order is a first-order chain on more states.",
    rule="It holds if every random model and its first-order form agree to nine digits.",
    page=PAGE,
)
def _b12() -> Finding:
    models = capacity.order_reduction()
    exact = models["mismatch"] < ZERO
    return Finding(
        universal(exact.all()),
        f"Exact for {exact.sum()} of {len(models)} random models; at order "
        f"{models['order'].max()}, two states become {models['n_states'].max()}.",
    )


@claim(
    "B13",
    where="§3.10",
    statement="An HMM can equal the true law only if it meets the three conditions of Theorem 3.1.",
    rule="It holds if every model with zero divergence from its truth meets all three conditions.",
    page=PAGE,
)
def _b13() -> Finding:
    models = capacity.theorem_survey()
    exact = models["divergence"] < ZERO
    met = models["met"]
    return Finding(
        universal(met[exact].all()),
        f"They are met by {met[exact].sum()} of {exact.sum()} exact models. They are not "
        f"sufficient: {met[~exact].sum()} of {(~exact).sum()} wrong models meet them too.",
    )


@claim(
    "B15",
    where="§4",
    statement="What HMMs lack is parsimony: other models can say the same with far less.",
    rule="It holds if an HMM matches a one-parameter autoregressive process exactly at every delay "
    "tried, and the states that any HMM needs for it at least double with each step of delay.",
    page=PAGE,
)
def _b15() -> Finding:
    costs = capacity.echo_costs()
    needed = costs["rank_bound"].to_numpy()
    return Finding(
        universal((costs["mismatch"] < ZERO).all() and bool(np.all(needed[1:] >= 2 * needed[:-1]))),
        f"A noisy echo has one parameter at any delay; an exact HMM needs {needed[0]} states at "
        f"delay 1 and {needed[-1]} at delay {costs['delay'].max()}.",
    )


@claim(
    "B16",
    where="§1, §4",
    statement="Given enough states, an HMM can represent any distribution.",
    rule="It holds if every random law of fixed length is matched exactly. It holds with "
    "conditions if, besides, some process needs another state for every two steps of length.",
    page=PAGE,
)
def _b16() -> Finding:
    exact = capacity.arbitrary_laws()["mismatch"] < ZERO
    coin = capacity.coin_costs()
    needed = coin["rank_bound"].to_numpy()
    return Finding(
        universal(exact.all(), int(np.all(needed[2:] > needed[:-2]))),
        f"Of {len(exact)} random laws of fixed length, {exact.sum()} are matched exactly; but a "
        f"coin of unknown bias needs {needed[1]} states for 2 tosses and {needed[-1]} for "
        f"{coin['length'].max()}.",
    )
