"""The folder inside a model's where a training run keeps its stages, so that it can resume."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tree2str.formats.lines import FilePath
from tree2str.runtime.errors import InputError, ModelError
from tree2str.runtime.resources import PACKAGE
from tree2str.runtime.stash import Stash
from tree2str.store.folder import CHECKPOINT

log = logging.getLogger(__name__)

_LOCK = "running.lock"


@contextmanager
def checkpoint(path: FilePath | None, inputs: Iterable[str]) -> Iterator[Stash]:
    """A stash for a run with these inputs. It is deleted unless the run is cut short."""
    if path is None:
        yield Stash()
        return
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py")):
        digest.update(file.read_bytes())
    for text in inputs:
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    model, finished = Path(path), False
    created, folder = not model.exists(), model / f"checkpoint-{digest.hexdigest()[:16]}"
    try:
        with ExitStack() as held:
            resumed = folder.exists()
            if not _claim(folder, held):  # The same command is running already.
                resumed, folder = False, model / f"checkpoint-{os.urandom(8).hex()}"
                _claim(folder, held)
            if resumed:
                log.info("Resuming an interrupted run")
            _remove_abandoned(model, folder)
            yield Stash(folder)
        finished = True
    except InputError:
        finished = True
        raise
    except OSError as error:
        raise ModelError(
            f"cannot write to {model}: {error.strerror or error}. Any earlier model is whole, and "
            "the same command will resume"
        ) from None
    finally:
        if finished:
            shutil.rmtree(folder, ignore_errors=True)
            if created:
                with suppress(OSError):
                    model.rmdir()


def _claim(folder: Path, held: ExitStack) -> bool:
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held.enter_context(FileLock(folder / _LOCK, timeout=0))
    except Timeout:
        return False
    return True


def _remove_abandoned(model: Path, own: Path) -> None:
    for other in model.iterdir():
        if other != own and CHECKPOINT.fullmatch(other.name) and any(other.glob("encoded.*")):
            with ExitStack() as held:
                if _claim(other, held):
                    shutil.rmtree(other, ignore_errors=True)
