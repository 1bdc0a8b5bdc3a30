"""A model of which of two related source words is translated first."""
