import numpy as np

import tree2str
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence


def test_each_rules_own_words_are_those_of_its_head_that_no_tail_has(model, demo):
    decoder = model.decoder()
    searcher = decoder.engine.searcher
    trees = tree2str.read_trees(demo / "test.ptb")[: 3 if searcher.batch_words > 1 else 1]
    words = [SentenceWords(model.stored.vocabularies.target, {}) for _ in trees]
    forest = searcher.forest([Sentence(t, "") for t in trees], words, decoder.request.search)
    graph, (groups, tokens) = forest.graph, forest.own_words
    firsts = np.cumsum([0, *(len(tree.words) for tree in trees)])
    assert len(groups) == len(graph.rules.origins)
    for bundle, (_, _, first_rule, size) in enumerate(graph.bundles.tolist()):
        node = graph.node_starts.searchsorted(bundle, "right") - 1
        below = {p for tail in graph.tails_of(bundle) for p in forest.place(tail).positions}
        first = firsts[graph.goals.searchsorted(node)]
        expected = [first + p for p in forest.place(node).positions if p not in below]
        for own in tokens[groups[first_rule : first_rule + size]]:
            assert own[own >= 0].tolist() == expected
