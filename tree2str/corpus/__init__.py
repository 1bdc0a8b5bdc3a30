"""Bitexts: their checks, vocabularies and preparation, and the catalogue."""
