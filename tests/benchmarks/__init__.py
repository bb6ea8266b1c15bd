"""hmmlit beside its peers. Run it with `make bench`; nothing here is a test."""
