"""Sequences as users hold them, and as a model reads them."""
