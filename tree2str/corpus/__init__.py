"""Readers, input checks and vocabularies."""
