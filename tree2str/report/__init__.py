"""Tables and traces as text."""
