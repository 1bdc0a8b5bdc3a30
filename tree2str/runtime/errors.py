"""Errors that a user can act on. The command line prints them without a traceback."""

from numbers import Integral


class Tree2StrError(Exception):
    """Base of every error that tree2str raises on purpose."""


class InputError(Tree2StrError, ValueError):
    """A file, a sentence or a setting cannot be used."""


class ModelError(Tree2StrError):
    """A model folder is missing, damaged, too new, or unsafe to write."""


def require_range(name: str, value: int, lowest: int, highest: int | None = None) -> int:
    """A whole-number setting as a plain int, which NumPy's are not. Refuse one out of range."""
    if isinstance(value, Integral) and lowest <= value and (highest is None or value <= highest):
        return int(value)
    allowed = f"{lowest} or more" if highest is None else f"from {lowest} to {highest}"
    raise InputError(f"{name} must be a whole number {allowed}, not {value!r}")


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    """Refuse a setting that is none of its choices."""
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
