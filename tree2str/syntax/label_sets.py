"""Whether a rule file and some trees use the same labels. Rules for another set do nothing."""

import logging
from collections.abc import Iterable

from tree2str.runtime.errors import InputError
from tree2str.syntax.patterns import Names, Pattern
from tree2str.syntax.tree import ROOT, TEXT, Tree

log = logging.getLogger(__name__)

_PENN = (
    "S SBAR SBARQ SINV SQ ADJP ADVP CONJP EDITED FRAG INTJ LST NAC NML NP NX PP PRN PRT QP RRC UCP "
    "VP WHADJP WHADVP WHNP WHPP X"
)
#: Labels that several sets have, and that so tell nothing.
SHARED = frozenset({ROOT, "root", "punct", "cc", "dep", "_", "prt", "intj"})
#: The phrase labels or relations of each set.
LABEL_SETS = {
    name: frozenset(labels.split()) - SHARED
    for name, labels in {
        "the Penn Treebank's labels": _PENN,
        "the Penn Treebank's labels in lower case": _PENN.lower(),
        "Universal Dependencies or spaCy's English relations": (
            "acl advcl advmod amod appos aux case ccomp clf compound conj cop csubj det discourse "
            "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan "
            "parataxis reparandum vocative xcomp acomp agent attr auxpass csubjpass dative dobj "
            "meta neg nn npadvmod nsubjpass oprd pcomp pobj poss preconj predet prep quantmod relcl"
        ),
        "TIGER's relations, as spaCy's German models give them": (
            "ac adc ag ams app avc cd cj cm cp cvc da dm ep ju mnr mo ng nk nmc oa oa2 oc og op "
            "par pd pg ph pm pnc rc re rs sb sbp sp svp uc vo"
        ),
        "the English relations of CoNLL 2008 and 2009": (
            "SBJ OBJ NMOD PMOD AMOD VC ADV COORD CONJ PRD OPRD TMP LOC IM SUB APPO NAME P"
        ),
        "the Prague treebank's relations": (
            "Pred Sb Obj Atr Adv Pnom Coord AuxP AuxC AuxV AuxX AuxK AuxZ ExD"
        ),
    }.items()
}
#: This many labels that belong to no known set are another set, and not a parser's slip.
LEAST_STRANGE = 4
#: Rules that are of no known set get a warning if this many sentences have none of their names.
PATIENCE = 200


class LabelCheck:
    """Looks at each tree until one shows that the rules fit, and refuses rules that cannot."""

    def __init__(self, patterns: Iterable[Pattern], name: str, strict: bool = False) -> None:
        """If `strict`, what would be a warning is a refusal, and waits for the last tree."""
        self._name, self._names, self._strict = name, _names_in(patterns), strict
        self._own_sets = [own for own, labels in LABEL_SETS.items() if self._names_any(labels)]
        self._phrases: dict[str, None] = {}  # the labels and relations so far, in order
        self._tags: dict[str, None] = {}
        self._sentences = 0
        self._tags_fit = False
        self.settled = self._names.is_anything

    def see(self, tree: Tree, place: str) -> None:
        if self.settled or not tree or tree.kind == TEXT:
            return
        self._sentences += 1
        labels = (node.label for node in reversed(tree.nodes) if node.children)
        self._phrases |= dict.fromkeys(label for label in labels if label not in SHARED)
        self._tags |= dict.fromkeys([*tree.tags(), *tree.fine_tags])
        self._tags_fit = self._names_any(self._tags)
        sets = self._sets_seen()
        if self._names_any(self._phrases) or not set(sets).isdisjoint(self._own_sets):
            self.settled = True
        elif self._own_sets and (sets or len(self._phrases) >= LEAST_STRANGE):
            raise InputError(f"{place}: {self._mismatch()}")
        elif self._tags_fit and not self._own_sets:
            self.settled = True
        elif not self._tags_fit and self._fits_in_another_case():
            raise InputError(f"{place}: {self._mismatch()}. They differ in upper and lower case")
        elif self._sentences == PATIENCE and not self._strict:
            self.finish()

    def finish(self) -> None:
        """After the last tree: warn if the rules named nothing in any."""
        if self.settled or not self._sentences or self._tags_fit:
            return
        if self._strict:
            raise InputError(self._mismatch())
        self.settled = True
        log.warning("%s", self._mismatch())

    def _names_any(self, labels: Iterable[str]) -> bool:
        return not self._names.is_anything and any(map(self._names.admit, labels))

    def _fits_in_another_case(self) -> bool:
        seen = [*self._phrases, *self._tags]
        return self._names_any(map(str.upper, seen)) or self._names_any(map(str.lower, seen))

    def _sets_seen(self) -> list[str]:
        """The known sets that hold at least half the labels so far. `obl:tmod` counts as `obl`."""
        seen = {label.partition(":")[0] for label in self._phrases}
        return [name for name, own in LABEL_SETS.items() if 0 < len(seen) <= 2 * len(seen & own)]

    def _mismatch(self) -> str:
        named = [*sorted(self._names.whole - SHARED), *(f"{p}*" for p in self._names.prefixes)]
        wanted = ", and ".join(self._own_sets) or f"the labels {', '.join(named[:6])}"
        examples = ", ".join(list(self._phrases or self._tags)[:6])
        found = next(iter(self._sets_seen()), "other labels")
        return (
            f"the rules of {self._name} match no label of the input. They are written for "
            f"{wanted}, but the input has {found} ({examples})"
        )


def _names_in(patterns: Iterable[Pattern]) -> Names:
    """Every label and tag that the patterns test for."""
    tests = (test for pattern in patterns for test in (pattern.parent, *pattern.children))
    named = [names for test in tests for names in (test.labels, test.tags)]
    whole = frozenset(name for names in named for name in names.whole)
    prefixes = {prefix for names in named for prefix in names.prefixes}
    return Names(whole - SHARED - {"TAGS", "CHUNKS"}, tuple(sorted(prefixes)))
