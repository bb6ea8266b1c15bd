"""The trainers, one algorithm to a file."""
