"""The channel model of Yamada and Knight (2001)."""
