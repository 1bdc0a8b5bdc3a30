"""The phrase-based system: contiguous pairs, put in order by a stack decoder."""
