"""Words that the tables do not know."""
