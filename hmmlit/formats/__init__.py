"""A model in other forms: a JSON file, an hmmlearn model, HTML tables."""
