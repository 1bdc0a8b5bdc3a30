"""Dependency treelets (Quirk, Menezes and Cherry 2005)."""
