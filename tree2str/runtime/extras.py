"""Libraries that only some users need, imported when they are first used."""

import json
import platform
import sys
from importlib import import_module, metadata
from typing import Any

from tree2str.runtime.errors import Tree2StrError
from tree2str.runtime.resources import PACKAGE

_WITH_TORCH = ("benepar", "neural")


def require_extra(module: str, extra: str) -> Any:
    """The module, or an error with the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        if extra in _WITH_TORCH and (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            raise Tree2StrError(
                f"this needs the {extra} extra, and its PyTorch has no wheels for Intel Macs. "
                "On Apple silicon, use an arm64 Python"
            ) from None
        raise Tree2StrError(
            f"this needs the {extra} extra ({error}). Install it: {install_command(extra)}"
        ) from None


def install_command(extra: str) -> str:
    """Names the extra's own requirements, so it works wherever tree2str was installed from."""
    try:
        declared = metadata.requires("tree2str") or []
    except metadata.PackageNotFoundError:
        return f'python -m pip install "{PACKAGE.parent}[{extra}]"'
    wanted = [line.partition(";") for line in declared]
    names = [name.strip() for name, _, marker in wanted if f"'{extra}'" in marker.replace('"', "'")]
    return "python -m pip install " + " ".join(map(json.dumps, names))
