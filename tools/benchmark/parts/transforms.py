"""What each setting of --transforms does to the channel system's BLEU and tables."""

from collections.abc import Iterator

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Run

TRANSFORMS = ("none", "collapse", "flatten", "paper")


def tables(run: Run) -> Iterator[Table]:
    ((pair, system),) = run.cases(["en-ja"], ["channel"])
    rows = []
    for name in TRANSFORMS:
        trained = run.trained(pair, system, "--transforms", name)
        model, bleu = trained.load(), run.decoded(trained, "dev").score()
        swaps = [swap_probability(model, labels) for labels in ("IN NP", "VB NP")]
        dropped = sum(
            row["probability"]
            for row in model.table("translate", "the").rows
            if row["source"] == "the" and row["target"] is None
        )
        orders = model.table("reorder", "DT JJ NN").rows
        likeliest = max(orders, key=lambda row: row["probability"])["reordered"] if orders else []
        rows.append([name, bleu, *swaps, dropped, " ".join(likeliest)])
    columns = {"Transforms": "`{}`", "Dev BLEU": "{:.1f}"}
    columns |= {"IN NP swaps": "{:.3f}", "VB NP swaps": "{:.3f}"}
    columns |= {'"the" is dropped': "{:.0%}", "Likeliest order of DT JJ NN": "{}"}
    yield Table(f"Transforms, on {pair}", columns, rows)


def swap_probability(model: tree2str.Model, labels: str) -> float | None:
    """None if the model has no node with these two children."""
    rows = model.table("reorder", labels).rows
    return sum(row["probability"] for row in rows if row["order"] == [1, 0]) if rows else None
