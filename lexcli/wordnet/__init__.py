"""WordNet 3.0: the compiled index, English morphology and spelling normalization."""
