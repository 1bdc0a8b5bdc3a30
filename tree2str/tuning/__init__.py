"""Metrics, and the search for feature weights."""
