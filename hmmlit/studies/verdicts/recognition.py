"""The verdict on synthesis and recognition: B14."""

import numpy as np

from hmmlit.studies import recognition
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.intervals import paired
from hmmlit.studies.universal import universal


@claim(
    "B14",
    where="§3.11",
    statement=(
        "A poor generator can classify at the Bayes error, and discriminative training helps a "
        "misspecified model."
    ),
    rule=(
        "It holds if a model more than 1 nat from the truth has exactly the Bayes error, and "
        "discriminative training lowers the test error (paired 95% interval) of every "
        "misspecified model tried: the one-state model at each size of simulation, and each word "
        "model. It holds with conditions if it lowers only some."
    ),
    page="bilmes/recognition",
)
def _b14() -> Finding:
    poor = recognition.spoiled_generators().query("divergence > 1")
    optimal = poor[np.isclose(poor["error"], poor["bayes_error"], rtol=1e-9, atol=0)]
    wrong = recognition.simulated().query("n_states == 1")
    digits = recognition.digits(recognition.best_scale())
    changes = [
        paired(wrong, "MMI", "ML", "error", by=["n_train"]),
        paired(digits, "MMI", "ML", "error", by=["model"]),
    ]
    helped = np.concatenate([change["sign"] < 0 for change in changes])
    errors = digits.groupby(["model", "method"])["error"].mean()
    diagonal, full = errors["5 states, diagonal"], errors["5 states, full"]
    return Finding(
        universal(len(optimal) > 0 and helped.any(), (~helped).sum()),
        f"{len(optimal)} of {len(poor)} spoiled generators, up to {poor['divergence'].max():.0f} "
        f"nats from the truth, have the Bayes error. Discriminative training helps in "
        f"{helped.sum()} of {len(helped)} settings: on spoken digits the error goes from "
        f"{diagonal['ML']:.1%} to {diagonal['MMI']:.1%} with diagonal covariances, and from "
        f"{full['ML']:.1%} to {full['MMI']:.1%} with full ones.",
    )
