"""A sentence's clauses as zones: from its markup, from its tree, or by a CRF."""

from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.formats.sentence import Sentence
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.packing import unpack
from tree2str.store.folder import CLAUSES, read_folder
from tree2str.syntax.clause_crf import ClauseCrf, Crfs
from tree2str.syntax.clauses import KINDS, ClauseRules, default_clause_rules, spans_of
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.patterns import require_rules
from tree2str.syntax.tree import PARSED


class ClauseMarker:
    """Adds a sentence's clauses to its zones."""

    def __init__(
        self, kind: str, model: FilePath | None, rules: FilePath | None, heads: HeadRules
    ) -> None:
        require_choice("kind of clause", kind, KINDS)
        if model is not None and rules is not None:
            raise InputError("clauses come either from a CRF or from rules, not both")
        self._kind, self._rules, self._heads = kind, read_clause_rules(rules), heads
        self.labels = self._rules.label_check()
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
            self.labels.see(tree, sentence.place)
            clauses = tuple(self._rules.find(self._heads.mark(tree)))
        elif clauses is None:
            raise InputError(
                f"{sentence.place}: this is not a tree. Clauses need trees, your own <finite> "
                "and <non-finite> tags with --markup, or a CRF from `tree2str clauses --train`"
            )
        return sentence._replace(zones=sentence.zones.adding(spans_of(clauses, self._kind)))


def read_clause_rules(path: FilePath | None) -> ClauseRules:
    if path is None:
        return default_clause_rules()
    name = display_name(path)
    return ClauseRules(require_rules("\n".join(read_lines(path)), name), name)
