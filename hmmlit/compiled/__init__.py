"""What every kernel stands on: compilation, vector instructions and threads."""
