"""What a model's manifest says, as types. Every manifest is written and read through them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from tree2str.formats.lines import FilePath
from tree2str.runtime.arrays import Array
from tree2str.runtime.version import __version__
from tree2str.store.folder import CLAUSES, write_folder
from tree2str.syntax.parsers import ParserSettings


def current_versions() -> dict[str, str]:
    return {"tree2str": __version__}


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    pairs: int
    source_words: int
    target_words: int
    set_aside: dict[str, int]  # pairs, by reason
    perplexities: list[float]  # of the channel model, by EM iteration; empty if there was no EM
    entropies: dict[str, float]  # what each language model charges for a held-out word, in nats
    neural: dict[str, list[float]] = field(default_factory=dict)  # dev perplexities, by epoch


@dataclass(frozen=True, kw_only=True)
class TuningRecord:
    metric: str
    optimizer: str
    rounds: int
    nbest: int
    seed: int
    scores: list[float]  # of dev, by round, and then after reranking


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """Everything in a translation model but its arrays."""

    system: str
    settings: dict[str, Any]  # the options of training that had an effect
    reads: list[str]  # the kinds of sentence that it takes
    weights: dict[str, float]
    inputs: dict[str, str]  # a digest of each side of the corpus
    training: TrainingRecord
    parser: ParserSettings | None = None
    tokenizer: str | None = None  # the target's language
    source_tokenizer: str | None = None
    reranking: list[str] = field(default_factory=list)  # the features added after the search
    tuning: TuningRecord | None = None
    #: The coefficients of a translation's confidence, once tuning has fitted them.
    confidence: dict[str, float] = field(default_factory=dict)
    edited: list[str] = field(default_factory=list)  # the tables that the user has changed
    #: How many corrections it remembers, and how many terms it holds.
    taught: dict[str, int] = field(default_factory=dict)
    #: Of the tree2str that trained it, and of the parser's model. Formats 1 and 2 did not say.
    versions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> "Manifest":
        fields = {"weights": {}, **entries, "training": TrainingRecord(**entries["training"])}
        if entries.get("parser"):
            fields["parser"] = ParserSettings(**entries["parser"])
        if entries.get("tuning"):
            fields["tuning"] = TuningRecord(**entries["tuning"])
        return cls(**fields)

    def entries(self) -> dict[str, Any]:
        """A copy as JSON's types. What has not happened to the model is left out."""
        entries = asdict(self)
        if self.parser:
            entries["parser"] = self.parser._asdict()
        if not self.tuning:
            del entries["tuning"]
        if not self.confidence:
            del entries["confidence"]
        if not self.edited:
            del entries["edited"]
        if not self.taught:
            del entries["taught"]
        if not self.training.neural:
            del entries["training"]["neural"]
        return entries


@dataclass(frozen=True, kw_only=True)
class ClauseManifest:
    """Everything in a clause model but its CRFs."""

    system: str = CLAUSES
    sentences: int
    clauses: int
    versions: dict[str, str] = field(default_factory=current_versions)

    def entries(self) -> dict[str, Any]:
        return asdict(self)


def write_model(
    path: FilePath, manifest: Manifest | ClauseManifest, arrays: Mapping[str, Array]
) -> None:
    write_folder(path, manifest.entries(), arrays)
