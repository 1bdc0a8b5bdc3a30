"""Compiled kernels on disk: one checksummed file for each kernel and set of argument types.

It stands in for Numba's own cache, which misses a change to a step in another file, runs damaged
machine code, fails on a full disk, and imports the whole compiler before it loads anything.

Numba has no public hook for this, so here are nearly all the private names that tree2str uses.
Whatever goes wrong with them, or with the disk, the kernel is compiled again.
"""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tree2str.runtime.kernel_digest import kernel_digest

log = logging.getLogger(__name__)

#: A file is the SHA-256 of a pickle, and then the pickle.
_CHECKSUM_BYTES = 32


class KernelCache:
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from platformdirs import user_cache_dir

        self._function = function
        self.cache_path = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("tree2str")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel for these argument types, or None."""
        try:
            from numba.core.compiler import CompileResult

            stored = self._file(signature, context.codegen()).read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                types, compiled = pickle.loads(payload)
                if types == signature:  # Two named tuples may print alike.
                    return CompileResult._rebuild(context, *compiled)
        except Exception as error:
            log.debug("%s is not in the cache: %r", self._function.__name__, error)
        _say_once("Compiling kernels for this machine as they are needed. Later runs skip this.")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            from numba.core.serialize import dumps

            if result.library.has_dynamic_globals:
                raise ValueError(f"{self._function.__name__} holds an address of this process")
            payload = dumps((signature, result._reduce()))
            _write(
                self._file(signature, result.codegen), hashlib.sha256(payload).digest() + payload
            )
        except Exception as error:
            reason = getattr(error, "strerror", None) or error
            _say_once(
                f"Kernels cannot be kept in {self.cache_path} ({reason}), so the next run will "
                "compile them again. NUMBA_CACHE_DIR names another folder."
            )

    def _file(self, signature: Any, codegen: Any) -> Path:
        """Its name depends on all that the machine code does."""
        import llvmlite
        import numba
        import numpy

        versions = [library.__version__ for library in (numba, llvmlite, numpy)]
        settings = [numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT]
        machine = [sys.implementation.cache_tag, codegen.magic_tuple()]
        code = kernel_digest(self._function, signature)
        digest = hashlib.sha256(repr([versions, settings, machine, code]).encode())
        return Path(self.cache_path, f"{self._function.__name__}-{digest.hexdigest()[:24]}.kernel")


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(f".{os.urandom(8).hex()}.part")
    try:
        partial.write_bytes(content)
        os.replace(partial, file)
    finally:
        with suppress(OSError):
            partial.unlink()


@cache
def _say_once(message: str) -> None:
    log.info("%s", message)
