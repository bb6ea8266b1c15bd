"""The rules that turn studies into verdicts. Every module here is found by the scorecard."""
