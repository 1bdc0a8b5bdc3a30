"""`serve` beside `decode`: the wait for one sentence, and 16 clients for five minutes."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

from tools.benchmark.measure import TREE2STR, Cost, measure
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Run
from tools.files import read_lines, write_lines

SLOW = "ten minutes"
CLIENTS = 16
#: Each client stops at this many requests, if its time is not up first.
MOST_REQUESTS = 50_000
#: Memory swings with the size of the latest batch, so each figure is a median.
READINGS_IN_A_FIFTH = 21
#: Sentences of these lengths in words, marks included, count as 20 words long.
TIMED_LENGTHS = range(19, 22)


class Server(NamedTuple):
    port: int
    process: int

    def client(self) -> Callable[[str], str]:
        """Translates over a connection of its own. A refusal raises."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

        def translate(text: str) -> str:
            body = json.dumps({"q": text, "source": "en", "target": "de"})
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["translatedText"]

        return translate

    def cpu(self) -> float:
        ticks = [
            (own / "stat").read_text().split(")")[-1].split()[11:13] for own in self._folders()
        ]
        return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        """A page that several processes share is divided among them."""
        summaries = ((own / "smaps_rollup").read_text() for own in self._folders())
        return sum(int(re.findall(r"\nPss: +(\d+)", text)[0]) for text in summaries) / 2**10

    def _folders(self) -> list[Path]:
        """In /proc, those of the process and of each that it has started."""
        children = Path(f"/proc/{self.process}/task/{self.process}/children").read_text().split()
        return [Path("/proc", str(number)) for number in (self.process, *children)]


def tables(run: Run) -> Iterator[Table]:
    if not Path("/proc/self/statm").exists():
        raise Skipped("it reads the server's time and memory from Linux's /proc")
    ((pair, system),) = run.cases(["en-de"], ["treelet"])
    lines = [
        line
        for split in ("dev", "test")
        for line in read_lines(run.corpora.file(f"raw/{pair}/{split}.en"))
    ]
    model = run.trained(pair, system).folder
    yield waits(model, lines)
    yield load(model, lines, seconds=run.size(300, trial=2), repeats=run.size(2, trial=1))


@contextmanager
def started(*arguments: object) -> Iterator[subprocess.Popen]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    environment = os.environ | {"TREE2STR_API_KEY": ""}
    with subprocess.Popen([*TREE2STR, *map(str, arguments), "-q"], env=environment, **pipes) as own:
        try:
            yield own
        finally:
            own.terminate()


@contextmanager
def serving(model: Path) -> Iterator[Server]:
    with started("serve", model, "--host", "127.0.0.1", "--port", 0) as process:
        yield Server(urlsplit(process.stdout.readline().strip()).port, process.pid)


def milliseconds(translate: Callable[[str], str], text: str) -> float:
    start = time.perf_counter()
    translate(text)
    return 1000 * (time.perf_counter() - start)


def waits(model: Path, lines: Sequence[str]) -> Table:
    """The server and a pipe to `decode` take each sentence in turn."""
    timed = [line for line in lines if len(line.split()) + 1 in TIMED_LENGTHS] or lines
    with serving(model) as server, started("decode", model, "--detokenize") as decode:

        def piped(text: str) -> str:
            print(text, file=decode.stdin, flush=True)
            return decode.stdout.readline()

        piped(lines[0])
        ways = {"`serve`": server.client(), "A pipe to `decode`": piped}
        watched = [server, Server(0, decode.pid)]
        before = [own.cpu() for own in watched]
        times = [[milliseconds(way, line) for way in ways.values()] for line in timed]
        rows = [
            [name, len(timed), median(own), 1000 * (process.cpu() - start) / len(timed)]
            for name, own, process, start in zip(
                ways, zip(*times, strict=True), watched, before, strict=True
            )
        ]
        again = median(milliseconds(ways["`serve`"], timed[0]) for _ in range(9))
        rows += [["The first request", 1, times[0][0], None], ["The same again", 9, again, None]]

        with ThreadPoolExecutor(1) as pool:
            long = pool.submit(server.client(), " ".join(lines)[:50_000])
            beside = []
            for line in islice(cycle(timed), MOST_REQUESTS):
                beside.append(milliseconds(ways["`serve`"], line))
                if long.done():
                    break
            long.result()
        rows.append(["Beside a request of 50,000 characters", len(beside), median(beside), None])
    columns = {"": "{}", "Requests": "{}", "Median": "{:.1f} ms", "Mean CPU": "{:.1f} ms"}
    return Table("The wait for a sentence of 20 words, with parsing", columns, rows)


def load(model: Path, lines: Sequence[str], seconds: float, repeats: int) -> Table:
    """`decode` runs before and after the clients, and its start-up is left out.

    An answer that differs from `decode`'s counts as an error.
    """
    with tempfile.TemporaryDirectory() as name:
        source = write_lines(Path(name, "all.en"), list(lines) * repeats)
        one, output = write_lines(Path(name, "one.en"), lines[:1]), Path(name, "out")

        def decode(file: Path) -> Cost:
            return measure(*TREE2STR, "decode", model, file, "--detokenize", "-o", output)

        def decoded(title: str) -> list[object]:
            start, whole, count = decode(one), decode(source), len(lines) * repeats - 1
            wall, cpu = (max(own, 1e-3) for own in (whole.wall - start.wall, whole.cpu - start.cpu))
            return [title, count, None, count / wall, count / cpu, None]

        rows = [decoded("`decode`, before")]
        pairs = list(zip(lines, read_lines(output), strict=False))
        rows += [
            ["`serve`, 16 clients", *_clients(model, pairs, seconds)],
            decoded("`decode`, after"),
        ]
    columns = {"": "{}", "Sentences": "{}", "Errors": "{}", "A second": "{:.0f}"}
    columns |= {"A CPU second": "{:.0f}", "Memory in each fifth": "{}"}
    return Table(f"{CLIENTS} clients for {seconds} seconds", columns, rows)


def _clients(model: Path, pairs: Sequence[tuple[str, str]], seconds: float) -> list[object]:
    with serving(model) as server, ThreadPoolExecutor(CLIENTS) as pool:
        start, cpu = time.monotonic(), server.cpu()

        def client(rank: int) -> tuple[int, int]:
            translate, sent, errors = server.client(), 0, 0
            first = rank * len(pairs) // CLIENTS
            for line, expected in islice(cycle(pairs), first, first + MOST_REQUESTS):
                if time.monotonic() > start + seconds:
                    break
                sent += 1
                try:
                    errors += translate(line) != expected
                except (KeyError, OSError, ValueError, http.client.HTTPException):
                    translate, errors = server.client(), errors + 1
            return sent, errors

        running, memory = [pool.submit(client, rank) for rank in range(CLIENTS)], []
        for _ in range(5):
            readings = []
            for _ in range(READINGS_IN_A_FIFTH):
                wait(running, seconds / 5 / READINGS_IN_A_FIFTH)
                readings.append(server.megabytes())
            memory.append(f"{median(readings):.0f}")
        sent, errors = map(sum, zip(*(own.result() for own in running), strict=True))
        rates = sent / (time.monotonic() - start), sent / (server.cpu() - cpu)
    return [sent, errors, *rates, f"{', '.join(memory)} MB"]
