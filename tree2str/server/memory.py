"""Keeping a process that runs for months from growing."""

import gc
import threading
import time

from tree2str.runtime.heap import release_memory

#: Other commands collect garbage rarely. Here the cycles that each parse leaves would pile up.
COLLECTIONS = (2000, 5, 2)
#: Freed pages go back to the system this often.
TRIM_SECONDS = 5


def collect_often() -> None:
    """Call it once all is loaded. That stays, so collections need not walk it.

    Python puts off a full collection until a quarter as many objects have aged as the last one
    left. One more, after the freeze, tells it how few those now are.
    """
    gc.freeze()
    gc.collect()
    gc.set_threshold(*COLLECTIONS)


def keep_trimming() -> None:
    """Each batch's arrays have other sizes, and glibc would keep every page that any has used."""
    threading.Thread(target=_trim_forever, daemon=True).start()


def _trim_forever() -> None:
    while True:
        time.sleep(TRIM_SECONDS)
        release_memory()
