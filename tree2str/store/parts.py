"""The tables that a model's arrays hold, each read when it is first needed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tree2str.align.models import WordModel
from tree2str.channel.tables import ChannelTables, InsertedWords
from tree2str.corpus.intake import Intake
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.lexicon.guesser import GuessTables
from tree2str.lm.ngrams import LanguageModel
from tree2str.order.model import OrderModel
from tree2str.preorder.methods import Preordering
from tree2str.runtime.arrays import Array
from tree2str.runtime.packing import unpack
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.parsers import ParserSettings
from tree2str.syntax.transforms import Transforms, step_names
from tree2str.systems.rules.table import Rulebook, RuleTable
from tree2str.systems.treelet.placements import Placements

#: The n-gram models, by the name of their arrays and of their feature.
LANGUAGE_MODELS = ("lm", "class_lm")


class Parts:
    def __init__(self, manifest: dict[str, Any], arrays: Mapping[str, Array]) -> None:
        self.manifest, self.arrays = manifest, arrays

    def __reduce__(self) -> tuple[Any, ...]:
        unused = (
            "words.ibm2.",
            "words.hmm.",
            *("rules.notes", "rules.sources.", "rules.labels"),
            *["words."] * ("model1" not in self.manifest["reranking"]),
        )
        needed = {name: self.arrays[name] for name in self.arrays if not name.startswith(unused)}
        return Parts, (self.manifest, needed)

    @property
    def system(self) -> str:
        return self.manifest["system"]

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of sentence that it takes."""
        return tuple(self.manifest["reads"])

    @property
    def has_channel(self) -> bool:
        """Whether its tables come from the channel model's EM, and not just from links."""
        return bool(self.manifest["training"]["perplexities"])

    @cached_property
    def transforms(self) -> Transforms:
        heads = HeadRules(unpack("head_rules", str, self.arrays))
        return Transforms(step_names(self.manifest["settings"]["transforms"]), heads)

    @cached_property
    def intake(self) -> Intake:
        parser, target, source = map(self.manifest.get, ("parser", "tokenizer", "source_tokenizer"))
        return Intake(parser and ParserSettings(**parser), target, self.system == "phrase", source)

    @cached_property
    def vocabularies(self) -> Vocabularies:
        return unpack("vocabularies", Vocabularies, self.arrays)

    @cached_property
    def channel(self) -> ChannelTables:
        return unpack("channel", ChannelTables, self.arrays)

    @cached_property
    def inserted(self) -> InsertedWords:
        return unpack("inserted", InsertedWords, self.arrays)

    @cached_property
    def guessing(self) -> GuessTables:
        return unpack("guessing", GuessTables, self.arrays)

    @cached_property
    def rules(self) -> RuleTable:
        return unpack("rules.table", RuleTable, self.arrays)

    @cached_property
    def rulebook(self) -> Rulebook:
        return unpack("rules", Rulebook, self.arrays)

    @cached_property
    def order(self) -> OrderModel:
        return unpack("order", OrderModel, self.arrays)

    @cached_property
    def placements(self) -> Placements:
        return unpack("placements", Placements, self.arrays)

    @cached_property
    def preordering(self) -> Preordering | None:
        return unpack("preordering", Preordering | None, self.arrays)

    def language_model(self, name: str) -> LanguageModel:
        return unpack(name, LanguageModel, self.arrays)

    def word_model(self, name: str) -> WordModel:
        return unpack(f"words.{name}", WordModel, self.arrays)
