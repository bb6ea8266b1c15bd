"""The largest requests that hmmlit takes. Anything larger is refused before memory is claimed."""

MAX_STATES = 10_000  # a transition matrix of 800 MB
MAX_SYMBOLS = 1_000_000
MAX_INFERRED_SYMBOLS = 10_000  # in an alphabet that is read from the data, not declared
MAX_TABLE = 50_000_000  # numbers in a table of all sequences, in `theory`
MAX_FILLED = 10_000_000  # missing steps put into the gaps of a table
MAX_CELLS = 1_000_000_000  # numbers in one array that a call would make: 8 GB


def require_at_most(count: float, limit: int, what: str) -> None:
    """Raise a ValueError that names the limit if `count` is past it."""
    if count > limit:
        raise ValueError(f"{count:,.0f} {what} is more than hmmlit's limit of {limit:,}")
