import os
import pickle

import numpy as np
import pytest

import tree2str
from tree2str.decoding import glossaries

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (JJ red) (NN book))) (. .))"
TERMS = {"the king": "बड़े महाराज"}


def test_a_decoder_keeps_the_options_and_weights_that_it_was_made_with(model):
    expected = model.nbest(TREE, 5, glossary=TERMS, beam=7)
    with model.decoder(glossary=TERMS, beam=np.int64(7)) as decoder:
        model.weights = dict.fromkeys(model.weights, 0.0)
        assert decoder.translate(TREE) == expected[0]
        assert decoder.nbest(TREE, 5) == expected
        assert list(decoder.decode([TREE, TREE], nbest=5)) == [expected, expected]


def test_a_glossary_is_read_again_only_when_it_has_changed(folders, write, monkeypatch):
    read, reader = [], glossaries.Glossary
    monkeypatch.setattr(glossaries, "Glossary", lambda *a, **k: read.append(1) or reader(*a, **k))
    channel = tree2str.load(folders / "channel")
    terms, file = {"king": "A"}, write("terms.tsv", "king\tB\n")
    for _ in range(3):
        assert channel.translate(TREE, glossary=terms).words[0] == "A"
        assert channel.translate(TREE, glossary=file).words[0] == "B"
    assert len(read) == 2
    terms["king"], written = "C", file.stat()
    file.write_text("king\tD\n")
    os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert channel.translate(TREE, glossary=terms).words[0] == "C"
    assert channel.translate(TREE, glossary=file).words[0] == "D"


def test_links_count_the_users_own_words_after_a_term_of_several(model):
    best = model.translate(TREE, glossary=TERMS)
    source = best.source.words
    assert source == ("the", "king", "buys", "the", "red", "book", ".")
    linked = {(source[i], best.words[j]) for i, j in best.links}
    assert {(word, term) for word in ("the", "king") for term in ("बड़े", "महाराज")} <= linked
    assert {("buys", "ख़रीदता"), ("red", "लाल"), ("book", "किताब")} <= linked
    assert list(best.steps[0].place.positions) == list(range(7))


def test_steps_name_the_nodes_of_the_users_tree_after_a_term_of_several(channel):
    best = channel.translate(TREE, glossary=TERMS)
    for step in best.steps:
        assert best.source.nodes[step.place.node].label == step.place.label


def test_a_worker_is_sent_only_what_decoding_reads(model):
    decoder = model.decoder()
    sent = pickle.loads(pickle.dumps(decoder.engine))
    assert not any(name.startswith(("words.", "rules.notes")) for name in sent._stored.arrays)
    decoder.engine = sent
    assert decoder.translate(TREE) == model.translate(TREE)


@pytest.mark.parametrize(
    ("options", "recorded"),
    [
        ({"system": "channel"}, "transforms iterations lm_order"),
        ({"system": "treelet"}, "transforms iterations seed lm_order"),
        ({"system": "phrase"}, "preorder distortion_limit lm_order"),
        ({"preorder": "trees"}, "transforms iterations preorder distortion_limit lm_order"),
    ],
)
def test_only_settings_that_have_an_effect_are_recorded(demo, options, recorded, caplog):
    summary = tree2str.train(demo / "test.ptb", demo / "test.hi", iterations=2, **options).summary
    assert list(summary["settings"]) == recorded.split()
    assert ("--iterations has no effect" in caplog.text) == ("iterations" not in recorded)
    assert summary["versions"] == {"tree2str": tree2str.__version__}
