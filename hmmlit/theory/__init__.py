"""What a model implies, exactly where that is possible, and the matching estimates from data."""

from hmmlit.theory.capacity import (
    AccuracyConditions,
    accuracy_conditions,
    estimate_shared_information,
    rank_bound,
    shared_information,
    state_bound,
)
from hmmlit.theory.conditioning import inverse_condition_number
from hmmlit.theory.constructions import first_order, from_law
from hmmlit.theory.correlation import autocovariance, estimate_autocovariance
from hmmlit.theory.diagnostics import context_information, state_residuals
from hmmlit.theory.drift import StationarityTest, stationarity_test
from hmmlit.theory.durations import Stays, duration_pmf, empirical_duration_pmf, stay_lengths
from hmmlit.theory.enumeration import kl_divergence, sequence_law, simulate_kl_divergence
from hmmlit.theory.equivalence import same_process
from hmmlit.theory.estimates import Estimate
from hmmlit.theory.information import (
    estimate_mutual_information,
    mutual_information,
    simulate_mutual_information,
)
from hmmlit.theory.stationarity import (
    is_chain_stationary,
    is_stationary,
    pair_law,
    state_marginals,
    stationary_law,
)

__all__ = [
    "AccuracyConditions",
    "Estimate",
    "StationarityTest",
    "Stays",
    "accuracy_conditions",
    "autocovariance",
    "context_information",
    "duration_pmf",
    "empirical_duration_pmf",
    "estimate_autocovariance",
    "estimate_mutual_information",
    "estimate_shared_information",
    "first_order",
    "from_law",
    "inverse_condition_number",
    "is_chain_stationary",
    "is_stationary",
    "kl_divergence",
    "mutual_information",
    "pair_law",
    "rank_bound",
    "same_process",
    "sequence_law",
    "shared_information",
    "simulate_kl_divergence",
    "simulate_mutual_information",
    "state_bound",
    "state_marginals",
    "state_residuals",
    "stationarity_test",
    "stationary_law",
    "stay_lengths",
]
