"""Marking clauses as zones: from markup, from trees, or by a CRF that is stored like a model."""

import logging
from collections.abc import Iterator

from tree2str.corpus.bitext import name_of, refuse_bad
from tree2str.corpus.intake import Intake
from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.formats.markup import format_markup
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeSource, read_sentences
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.extras import require_extra
from tree2str.runtime.packing import pack, unpack
from tree2str.store.folder import CLAUSES, check_destination, read_folder, write_folder
from tree2str.syntax.clause_crf import ClauseCrf, Crfs, learn_crfs
from tree2str.syntax.clauses import KINDS, ClauseRules, default_clause_rules, spans_of
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.patterns import require_rules
from tree2str.syntax.tree import PARSED

log = logging.getLogger(__name__)


class ClauseMarker:
    """Adds a sentence's clauses to its zones."""

    def __init__(
        self, kind: str, model: FilePath | None, rules: FilePath | None, heads: HeadRules
    ) -> None:
        require_choice("kind of clause", kind, KINDS)
        if model is not None and rules is not None:
            raise InputError("clauses come either from a CRF or from rules, not both")
        self._kind, self._rules, self._heads = kind, _read_rules(rules), heads
        self._crf = None
        if model is not None:
            self._crf = ClauseCrf(unpack("crfs", Crfs, read_folder(model, CLAUSES)[1]))

    def __call__(self, sentence: Sentence) -> Sentence:
        tree, clauses = sentence.tree, sentence.clauses
        if not tree:
            return sentence
        if sentence.lattice:
            raise InputError(f"{sentence.place}: a lattice has no clauses to mark")
        if self._crf and not clauses:
            clauses = tuple(self._crf.find(tree))
        elif tree.kind in PARSED and not clauses:
            clauses = tuple(self._rules.find(self._heads.mark(tree)))
        elif clauses is None:
            raise InputError(
                f"{sentence.place}: this is not a tree. Clauses need trees, your own <finite> "
                "and <non-finite> tags with --markup, or a CRF from `tree2str clauses --train`"
            )
        return sentence._replace(zones=sentence.zones.adding(spans_of(clauses, self._kind)))


def mark_clauses(
    source: TreeSource,
    *,
    kind: str = "finite",
    model: FilePath | None = None,
    rules: FilePath | None = None,
    markup: bool = False,
) -> Iterator[tuple[str, str]]:
    """For each sentence, its words with each clause in a zone, and what is wrong with it."""
    marker = ClauseMarker(kind, model, rules, default_head_rules())
    sentences = map(marker, parsed(Intake(unparsed=True).sentences(source, markup=markup)))
    return ((format_markup(s.tree.words, s.zones), s.problem and s.message) for s in sentences)


def train_clauses(
    treebank: TreeSource, output: FilePath, *, rules: FilePath | None = None, skip_bad: bool = False
) -> None:
    """Store a tagger, and CRFs that find in words and tags what the rules find in trees."""
    require_extra("pycrfsuite", "crf")
    check_destination(output, CLAUSES)
    finder, sentences = _read_rules(rules), list(read_sentences(treebank))
    if not skip_bad:
        refuse_bad([sentence.message for sentence in sentences if sentence.problem])
    trees = [default_head_rules().mark(sentence.tree) for sentence in sentences if sentence.tree]
    clauses = list(map(finder.find, trees))
    if not any(clauses):
        raise InputError(
            f"the rules find no clause in {name_of(treebank, 'the treebank')}; "
            "for other labels, write your own --rules"
        )
    entries = {"system": CLAUSES, "sentences": len(trees), "clauses": sum(map(len, clauses))}
    write_folder(output, entries, dict(pack("crfs", learn_crfs(trees, clauses))))


def _read_rules(path: FilePath | None) -> ClauseRules:
    if path is None:
        return default_clause_rules()
    name = display_name(path)
    return ClauseRules(require_rules("\n".join(read_lines(path)), name), name)
