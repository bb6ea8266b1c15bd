"""Renumbering the states of ensemble members, so that like is averaged with like."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from hmmlit.emissions.prior import Prior
from hmmlit.training.drafts import Drafts

_ROUNDS = 10


def aligned(members: Drafts, totals: np.ndarray, prior: Prior) -> tuple[Drafts, np.ndarray]:
    """Match each member's states with the running average's, by their mean observations.

    A state counts as much as it was used, by the last N of the member's `totals`.
    Only renumberings that leave the structure as it is are
    made: any on an ergodic model, rotations on a cyclic one, and none on a left-right one.
    """
    like, n = members.like, members.like.n_states
    if like.tied is not None:
        raise ValueError("align=True cannot be used with tied states")
    profiles = np.array([member.emission._profiles(prior) for member in members])
    laws = [k for k, rule in like.emission.constraints.items() if rule == "probabilities"]
    allowed = np.hstack([np.ones((n, 1)), *(getattr(like.emission, name) for name in laws)]) > 0
    chain, states = np.vstack([like.initial, like.transition]) > 0, np.arange(n)

    def keeps_structure(order: np.ndarray) -> bool:
        same_chain = (chain[np.r_[0, 1 + order]][:, order] == chain).all()
        return bool(same_chain and (allowed[order] == allowed).all())

    rotations = [order for shift in states if keeps_structure(order := np.roll(states, shift))]
    occupancy, each = totals[:, -n:], np.arange(len(members))[:, None]
    orders, target = np.tile(states, (len(members), 1)), profiles[occupancy.min(axis=1).argmax()]
    for _ in range(_ROUNDS):
        before = orders.copy()
        costs = occupancy[:, None, :] * ((target[:, None] - profiles[:, None]) ** 2).sum(axis=3)
        for k, cost in enumerate(costs.round(9)):  # so that rounding does not decide between ties
            best = linear_sum_assignment(cost)[1]
            options = [*rotations, best] if keeps_structure(best) else rotations
            orders[k] = options[cost[states, options].sum(axis=1).argmin()]
        weights = occupancy[each, orders, None] + 1e-9
        target = (weights * profiles[each, orders]).sum(axis=0) / weights.sum(axis=0)
        if (orders == before).all():
            break

    rows = np.hstack([0 * each, 1 + orders])
    chains = members.chains[each[:, :, None], rows[:, :, None], orders[:, None, :]]
    parameters = {k: v[(each * n + orders).ravel()] for k, v in members.parameters.items()}
    return Drafts(like, chains, parameters), totals[each, np.hstack([rows, 1 + n + orders])]
