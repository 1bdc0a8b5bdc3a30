"""The stages from a bitext to a stored model."""
