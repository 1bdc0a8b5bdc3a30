"""Tables and drawings that show themselves, in notebooks and in the report."""
