import operator
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import Tree2StrError

distributed = pytest.importorskip("distributed")

ABSENT = "sys.modules['tree2str'] = None"
CHANGED = "import tree2str.runtime.version as v; v.code_digest = lambda: 'other'"
OLDER = f"import tree2str; tree2str.__version__ = '0.0.1'; {CHANGED}"


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **options) as made:
        yield made


@contextmanager
def worker(cluster, prelude):
    """A worker in another process, whose tree2str the prelude has altered."""
    program = f"""
import asyncio, sys
from distributed import Worker
{prelude}

async def work():
    async with Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        print(flush=True)
        await worker.finished()

asyncio.run(work())
"""
    command = [sys.executable, "-c", program, cluster.scheduler_address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()


@pytest.mark.parametrize(
    "prelude, message", [(ABSENT, "has no tree2str"), (OLDER, "has tree2str 0.0.1")]
)
def test_a_worker_without_our_tree2str_is_named(cluster, prelude, message):
    with (
        worker(cluster, prelude),
        pytest.raises(Tree2StrError, match=f"worker at tcp://127.0.0.1:.* {message}. Install"),
        open_workers(1, cluster.scheduler_address),
    ):
        pass


@pytest.mark.parametrize(
    "prelude, message", [(ABSENT, "has no tree2str"), (CHANGED, "has another build")]
)
def test_so_is_one_that_joins_late(cluster, prelude, message):
    cluster.scale(1)
    with open_workers(1, cluster.scheduler_address) as workers:
        assert list(workers.map(operator.add, [1, 2], 10)) == [11, 12]
        cluster.scale(0)
        with worker(cluster, prelude), pytest.raises(Tree2StrError, match=message):
            list(workers.map(operator.add, [1, 2], 20))
