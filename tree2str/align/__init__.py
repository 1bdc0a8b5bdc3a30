"""Word models and symmetrisation."""
