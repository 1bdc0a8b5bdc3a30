"""Which tree2str this is, more exactly than its version number says."""

import hashlib
from functools import cache

from tree2str.runtime.resources import PACKAGE


@cache
def code_digest() -> str:
    """Of all the package's source. It is the same on any system, whatever its line ends."""
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py"), key=lambda file: file.parts):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
