"""What each neural network is worth in reranking the fragment system."""

from collections.abc import Iterator
from importlib.util import find_spec

from tools.benchmark.corpora import PARSED
from tools.benchmark.parts.reranking import MODEL1, worth
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Model, Run

SLOW = "hours"
NETWORKS = ("neural", "neural_leftward", "neural_inverse")


def tables(run: Run) -> Iterator[Table]:
    sets: dict[str, tuple[str, ...]] = {"Model 1, both ways": MODEL1}
    sets |= {f"`{name}`": (name,) for name in NETWORKS}
    sets |= {"The three networks": NETWORKS, "All": MODEL1 + NETWORKS}
    rows = []
    for model in neural_models(run):
        yield worth(f"Neural reranking, on {model.pair}", run, model, model.load(), sets)
        scores = (run.decoded(model, split).score() for split in ("dev", "test"))
        rows.append([model.pair, *scores, model.cost.cpu / 60])
    columns = {"Pair": "{}", "Dev": "{:.1f}", "Test": "{:.1f}", "Training and tuning": "{:.0f} min"}
    yield Table("BLEU with `--neural`, as `decode` gives it", columns, rows)


def neural_models(run: Run) -> Iterator[Model]:
    """`--dev` stops the networks' training, and then tunes the weights."""
    cases = run.cases(PARSED, ["fragment"])
    if not find_spec("torch"):
        raise Skipped("it needs the neural extra")
    for pair, system in cases:
        yield run.trained(pair, system, "--neural", "--dev", *run.corpora.bitext(pair, "dev"))
