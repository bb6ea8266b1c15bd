"""Emission families, one to a file, behind the protocol in `base`."""
