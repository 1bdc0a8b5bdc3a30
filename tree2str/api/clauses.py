"""`clauses`: marking them as zones, and training a CRF that finds them."""

from collections.abc import Iterator

from tree2str.corpus.bitext import name_of, refuse_bad
from tree2str.corpus.intake import Intake
from tree2str.decoding.clauses import ClauseMarker, read_clause_rules
from tree2str.formats.lines import FilePath
from tree2str.formats.markup import format_markup
from tree2str.formats.sentence import parsed
from tree2str.formats.trees import TreeSource, read_sentences
from tree2str.runtime.errors import InputError
from tree2str.runtime.extras import require_extra
from tree2str.runtime.packing import pack
from tree2str.store.folder import CLAUSES, check_destination
from tree2str.store.manifest import ClauseManifest, write_model
from tree2str.syntax.clause_crf import learn_crfs
from tree2str.syntax.heads import default_head_rules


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

    def lines() -> Iterator[tuple[str, str]]:
        for sentence in sentences:
            line = format_markup(sentence.tree.words, sentence.zones, sentence.terms)
            yield line, sentence.message if sentence.problem else ""
        marker.labels.finish()

    return lines()


def train_clauses(
    treebank: TreeSource, output: FilePath, *, rules: FilePath | None = None, skip_bad: bool = False
) -> None:
    """Store a tagger, and CRFs that find in words and tags what the rules find in trees."""
    require_extra("pycrfsuite", "crf")
    check_destination(output, CLAUSES)
    finder, sentences = read_clause_rules(rules), list(read_sentences(treebank))
    if not skip_bad:
        refuse_bad([sentence.message for sentence in sentences if sentence.problem])
    trees = [default_head_rules().mark(sentence.tree) for sentence in sentences if sentence.tree]
    labels = finder.label_check()
    for sentence in sentences:
        labels.see(sentence.tree, sentence.place)
    clauses = list(map(finder.find, trees))
    if not any(clauses):
        raise InputError(
            f"the rules find no clause in {name_of(treebank, 'the treebank')}; "
            "for other labels, write your own --rules"
        )
    manifest = ClauseManifest(sentences=len(trees), clauses=sum(map(len, clauses)))
    write_model(output, manifest, dict(pack("crfs", learn_crfs(trees, clauses))))
