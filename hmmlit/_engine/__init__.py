"""How the recursions are made fast and exact. `hmmlit.inference` is the door to them."""
