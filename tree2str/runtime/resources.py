"""Files that ship with the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(folder: str, name: str) -> Path:
    """A file of grammars/ or corpora/: inside the package in a wheel, beside it in a checkout."""
    root = PACKAGE if (PACKAGE / folder).is_dir() else PACKAGE.parent
    return root / folder / name
