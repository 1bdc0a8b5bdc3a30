"""The folder inside a model's where a training run keeps its stages, so that it can resume."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tree2str.formats.lines import FilePath
from tree2str.formats.model_files import CHECKPOINT
from tree2str.runtime.errors import InputError, ModelError
from tree2str.runtime.stash import Stash
from tree2str.runtime.version import code_digest

log = logging.getLogger(__name__)

_LOCK = "running.lock"
#: The first stage, which reads and checks the corpus. The long work comes after it.
_READING = "encoded."


@contextmanager
def checkpoint(path: FilePath | None, inputs: Iterable[str]) -> Iterator[Stash]:
    """A stash for a run with these inputs.

    It is deleted when the run succeeds, or if its input is refused before the long work. Those of
    earlier runs stay until this one has work of its own to show, so a mistyped command costs none.
    """
    if path is None:
        yield Stash()
        return
    model = Path(path)
    created, folder = not model.exists(), model / f"checkpoint-{_digest(inputs)}"
    needless = False
    try:
        with ExitStack() as held:
            resumed = folder.exists()
            if not _claim(folder, held):  # The same command is running already.
                resumed, folder = False, model / f"checkpoint-{os.urandom(8).hex()}"
                _claim(folder, held)
            if resumed:
                log.info("Resuming an interrupted run")
            try:
                yield Stash(folder)
                needless = True
            except InputError:
                needless = not _holds_long_work(folder)
                if not needless:
                    log.info("The finished stages are kept in %s, for the next run", folder)
                raise
            finally:
                with suppress(OSError):
                    if _holds_long_work(folder):
                        _remove_abandoned(model, folder)
    except OSError as error:
        raise ModelError(
            f"cannot write to {model}: {error.strerror or error}. Any earlier model is whole, and "
            "the same command will resume"
        ) from None
    finally:
        if needless:
            shutil.rmtree(folder, ignore_errors=True)
            if created:
                with suppress(OSError):
                    model.rmdir()


def _digest(inputs: Iterable[str]) -> str:
    digest = hashlib.sha256(code_digest().encode())
    for text in inputs:
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:16]


def _holds_long_work(folder: Path) -> bool:
    return any(not name.startswith((_LOCK, _READING)) for name in os.listdir(folder))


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
        # With no first shard, it is a run's that is just starting, or is not ours at all.
        if other != own and CHECKPOINT.fullmatch(other.name) and any(other.glob(f"{_READING}0*")):
            with ExitStack() as held:
                if _claim(other, held):
                    shutil.rmtree(other, ignore_errors=True)
