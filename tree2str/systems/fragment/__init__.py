"""Tree fragments with variables (Galley et al. 2004, 2006)."""
