"""Pre-ordering: putting the source in the target's order before it is translated."""
