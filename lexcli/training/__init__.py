"""Training and export of both model families."""
