"""The verdicts on stationarity and framing: B8 to B10."""

import numpy as np

from hmmlit import theory
from hmmlit.model import HMM
from hmmlit.studies import stationarity
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.independence import ZERO, distance_from_iid
from hmmlit.studies.universal import universal

PAGE = "bilmes/stationarity"


def _is_exception(model: HMM) -> bool:
    """Whether it is stationary with a moving chain, or left-right and outside its last state."""
    unfinished = not np.tril(model.transition, -1).any() and model.initial[-1] < 1 - ZERO
    return theory.is_stationary(model) and (unfinished or not theory.is_chain_stationary(model))


@claim(
    "B8",
    where="§3.6",
    statement="An HMM is stationary only if its hidden chain is, and a left-right HMM only if it "
    "is in its final state.",
    rule="It holds if random models are stationary exactly when their chains are, left-right ones "
    "in their final state, and no constructed model is an exception; with conditions if one is.",
    page=PAGE,
)
def _b8() -> Finding:
    models = stationarity.survey()
    final = (models["shape"] != "left-right") | (models["settled_in_last"] > 1 - ZERO)
    agree = (models["stationary"] == models["chain_stationary"]) & models["settled_stationary"]
    exceptions = sum(map(_is_exception, stationarity.exceptions().values()))
    return Finding(
        universal((agree & final).all(), exceptions),
        f"True of {(agree & final).sum()} of {len(models)} random models; but {exceptions} "
        "constructed models are stationary with a moving chain, or outside the last state.",
    )


@claim(
    "B9",
    where="§3.6",
    statement="An HMM is not piecewise stationary, unless over some stretch its path is fixed or "
    "its chain is stationary.",
    rule="It holds if no random left-right model gives two successive symbols the same law in ten "
    "steps; with conditions if a constructed model is piecewise i.i.d. without either excuse.",
    page=PAGE,
)
def _b9() -> Finding:
    moving = stationarity.survey().query("shape == 'left-right'")["least_change"] > 1e-12
    lanes = stationarity.two_lanes()
    distance = distance_from_iid(theory.sequence_law(lanes, 3))
    fixed_path = (theory.state_marginals(lanes, 3).max(axis=1) > 1 - ZERO).all()
    excused = fixed_path or theory.is_chain_stationary(lanes)
    return Finding(
        universal(moving.all(), int(distance < ZERO and not excused)),
        f"The symbol's law changes at every step in {moving.sum()} of {len(moving)} left-right "
        f"models; a tied model with a random path is at distance {distance:.3f} from i.i.d. over "
        "its first piece.",
    )


@claim(
    "B10",
    where="§3.7",
    statement="Framing loses nothing if the modulation is band-limited, and frames are frequent "
    "and narrow enough.",
    rule="It holds if every signal is recovered to nine digits whenever the frame rate exceeds "
    "twice the band and the window is shorter than the fastest cycle.",
    page=PAGE,
)
def _b10() -> Finding:
    runs = stationarity.framing()
    enough = (runs["rate"] > 2 * stationarity.BAND) & (runs["width"] < 1 / stationarity.BAND)
    exact = runs["error"] < ZERO
    return Finding(
        universal(exact[enough].all()),
        f"Recovery is exact in {exact[enough].sum()} of {enough.sum()} runs that meet the "
        f"conditions, and in {exact[~enough].sum()} of {(~enough).sum()} that do not. Whether "
        "speech meets them is not tested.",
    )
