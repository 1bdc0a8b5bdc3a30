"""Small neural translation models that score candidates. They need the `neural` extra."""
