"""Whether a sentence suits a model, and what is done to it before it joins a batch."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

from tree2str.corpus.clitics import CLITICS, Clitics, Labels, with_usual_labels
from tree2str.decoding.clauses import ClauseMarker
from tree2str.formats.sentence import Sentence
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import KIND_NAMES, PARSED, TAGGED, Tree
from tree2str.text.typography import with_known_quotes

log = logging.getLogger(__name__)

#: The warning about labels waits until it has seen this many.
LEAST_LABELS = 5


def require_kind(sentence: Sentence, kinds: Sequence[str]) -> None:
    if sentence.tree and sentence.tree.kind not in kinds and not sentence.lattice:
        refuse_kind(sentence.place, sentence.tree.kind, kinds)


def refuse_kind(place: str, kind: str, kinds: Sequence[str], advice: str = "") -> NoReturn:
    wanted = " or ".join(KIND_NAMES[name] for name in kinds)
    if kind not in PARSED:
        advice = "Parse it first (`tree2str parse`)"
    message = f"{place}: expected {wanted}, but found {KIND_NAMES[kind]}"
    raise InputError(f"{message}. {advice}" if advice else message)


class TreeCheck:
    """Refuses the wrong kind of tree, and warns once if the labels so far are mostly unseen.

    It gives the sentence back with its quotation marks and clitics as the model knows them.
    """

    def __init__(self, stored: StoredModel) -> None:
        self._stored, self._kinds = stored, stored.manifest.reads
        self._labels = self._unseen = 0
        self._warned = False

    def __call__(self, sentence: Sentence) -> Sentence:
        require_kind(sentence, self._kinds)
        sentence = sentence._replace(tree=self._in_known_type(sentence.tree))
        if TAGGED in self._kinds or sentence.lattice:
            return sentence
        known = self._stored.vocabularies.labels.ids
        unseen = [node.label for node in sentence.tree.nodes if node.label not in known]
        self._labels += len(sentence.tree.nodes[:-1])
        self._unseen += len(unseen)
        if not self._warned and LEAST_LABELS <= self._labels < 2 * self._unseen:
            self._warned = True
            log.warning(
                "%s: most labels (%s) were never seen in training. "
                "These trees probably follow another annotation scheme, and will translate badly",
                sentence.place,
                ", ".join(list(dict.fromkeys(unseen))[:5]),
            )
        return sentence

    @cached_property
    def _clitics(self) -> dict[str, Labels]:
        table = self._stored.table(CLITICS, Clitics | None)
        return table.by_word(self._stored.vocabularies) if table else {}

    def _in_known_type(self, tree: Tree) -> Tree:
        words = with_known_quotes(tree.words, self._stored.vocabularies.source.ids)
        if words is not tree.words:
            tree = replace(tree, words=tuple(words))
        return with_usual_labels(tree, self._clitics)


class Admission:
    """Checks each sentence, and adds its clauses to its zones if the options ask for that."""

    def __init__(self, check: TreeCheck, heads: HeadRules, options: Mapping[str, Any]) -> None:
        self._check, self._has_glossary = check, "glossary" in options
        self._marker = None
        model, rules = options.get("clause_model"), options.get("clause_rules")
        if "clauses" in options:
            self._marker = ClauseMarker(options["clauses"], model, rules, heads)
        elif model is not None or rules is not None:
            raise InputError("--clause-model and --clause-rules go with --clauses")

    def __call__(self, sentence: Sentence) -> Sentence:
        if sentence.lattice and self._has_glossary:
            raise InputError(f"{sentence.place}: a glossary cannot be applied to a lattice")
        sentence = self._check(sentence)
        return self._marker(sentence) if self._marker else sentence
