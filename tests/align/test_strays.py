import numpy as np
import pytest

import tree2str
from tree2str.align.aligned import Aligned, encode_links
from tree2str.align.strays import LEAST_USES, stray_pairs
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.runtime.arrays import pair_keys, split_keys
from tree2str.training import links


def strays_of(*rows, sure=30):
    """Each row is a pair of one word a side, and the vote for linking them."""
    sources, targets, votes = zip(*rows, *[("cat", "Katze", 1.0)] * sure, strict=True)
    source, target = Vocabulary(sources), Vocabulary(targets)
    aligned = Aligned(
        source.encode([word] for word in sources),
        target.encode([word] for word in targets),
        encode_links([[(0, 0)]] * len(votes)),
    )
    found = stray_pairs(aligned, np.array(votes), Vocabularies(source, target, Vocabulary([])))
    return [(source[one], target[other]) for one, other in zip(*split_keys(found), strict=True)]


def test_a_rare_words_only_link_is_stray_if_the_aligners_disagree():
    assert strays_of(("nobody", "leer", 0.4), ("magpie", "Elster", 0.9)) == [("nobody", "leer")]


def test_a_corpus_with_few_sure_links_keeps_its_guesses():
    assert strays_of(("nobody", "leer", 0.4), sure=8) == []


def test_a_link_between_other_forms_of_the_two_words_bears_it_out():
    assert strays_of(("jugglers", "Jongleure", 0.4), ("juggles", "jongliert", 0.4)) == []


def test_common_words_and_numbers_are_left_to_other_checks():
    common = [("dog", "Hund", 1.0)] * LEAST_USES
    assert strays_of(*common, ("dog", "Leine", 0.4), ("12", "zwölf", 0.4)) == []


@pytest.mark.parametrize("system", ["channel", "fragment", "treelet", "phrase"])
def test_a_word_with_only_a_stray_link_is_copied(system, demo, monkeypatch):
    def tree(noun):
        return f"(S (NP (DT the) (NN {noun})) (VP (VBZ sings)) (. .))"

    def marking(aligned, votes, vocabularies):
        source, target, _ = vocabularies
        return pair_keys(np.array([source.find("wombat")]), np.array([target.find("खाली")]))

    trees = (demo / "train.ptb").read_text("utf-8").splitlines()[:150]
    texts = (demo / "train.hi").read_text("utf-8").splitlines()[:150]
    trees += [tree("boy"), tree("boy"), tree("wombat")]
    texts += ["लड़का गाता है ।", "लड़का गाता है ।", "खाली गाता है ।"]
    assert "खाली" in tree2str.train(trees, texts, system=system).translate(tree("wombat")).words

    monkeypatch.setattr(links, "stray_pairs", marking)
    translation = tree2str.train(trees, texts, system=system).translate(tree("wombat"))
    assert "wombat" in translation.words and "खाली" not in translation.words
    assert ("copied", "wombat") in [warning[:2] for warning in translation.warnings]
