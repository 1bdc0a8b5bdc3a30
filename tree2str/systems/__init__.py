"""The translation systems, each behind the same interface."""
