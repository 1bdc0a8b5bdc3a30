"""The tree type, head rules and transforms."""
