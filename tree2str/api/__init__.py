"""The public names, and the checks of their arguments."""
