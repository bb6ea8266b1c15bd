"""Recursions over a chain and a table of densities. Nothing here knows an emission family."""
