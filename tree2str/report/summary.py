"""A model's summary, and scores, as text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tree2str.report.tables import columns
from tree2str.syntax.tree import KIND_NAMES
from tree2str.tuning.scoring import Score


def summary_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    training, settings, parser = summary["training"], summary["settings"], summary["parser"]
    aside = ", ".join(f"{count} {reason}" for reason, count in training["set_aside"].items())
    versions, parsing = summary["versions"], "none"
    if parser:
        named = parser["name"], Path(parser["model"]).name, versions.get("parser_model", "")
        parsing = " ".join(named).rstrip()
    tuned = "no"
    if tuning := summary.get("tuning"):
        scores = tuning["scores"]
        tuned = f"{tuning['metric']} {scores[0]:.2f} to {max(scores):.2f} by {tuning['optimizer']}"
    return [
        ("system", summary["system"]),
        ("trained by", f"tree2str {versions['tree2str']}" if versions else "an earlier tree2str"),
        ("reads", ", ".join(KIND_NAMES[kind] for kind in summary["reads"])),
        ("parser", parsing),
        ("tokeniser", summary["tokenizer"] or "none"),
        *((name.replace("_", " "), _setting(value)) for name, value in settings.items()),
        ("pairs", str(training["pairs"])),
        ("set aside", aside or "none"),
        ("words", f"{training['source_words']} source, {training['target_words']} target"),
        (
            "EM perplexity",
            " ".join(f"{value:.2f}" for value in training["perplexities"]) or "no EM",
        ),
        ("reranking", ", ".join(summary["reranking"]) or "none"),
        ("tuned", tuned),
        ("edited tables", ", ".join(summary.get("edited", [])) or "none"),
        *((name.replace("_", " "), str(size)) for name, size in summary.get("taught", {}).items()),
        *((f"weight of {name}", f"{value:.3f}") for name, value in summary["weights"].items()),
    ]


def _setting(value: Any) -> str:
    return "none" if value is None else str(value)


def score_lines(scores: Sequence[Score]) -> list[str]:
    compared = scores[0].baseline is not None
    rivals = ["baseline", "p"] if compared else []
    lines = [["metric", "score", *rivals, "signature"]]
    for score in scores:
        rival = [f"{score.baseline:.2f}", f"{score.p_value:.3f}"] if compared else []
        lines.append([score.metric, f"{score.score:.2f}", *rival, score.signature])
    return columns(lines)
