import random

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

import tree2str
from tree2str import InputError

ONE, TWO = "the cat sat on the mat .", "a dog lay by the door ."


def bleu(*arguments, **options):
    return tree2str.score(*arguments, metrics=["bleu"], **options)[0].score


def test_the_bootstrap_gives_sacrebleu_s_p_values():
    draw = random.Random(0)
    reference = [" ".join(draw.choices("abcdefgh", k=8)) for _ in range(30)]
    own, rival = (
        [" ".join(w for w in line.split() if draw.random() < kept) for line in reference]
        for kept in (0.85, 0.8)
    )
    metrics = {"bleu": BLEU(tokenize="none"), "chrf": CHRF(), "ter": TER()}
    _, table = PairedTest([("a", rival), ("b", own)], metrics, [reference], test_type="bs")()
    expected = [results[1].p_value for results in list(table.values())[1:]]
    found = tree2str.score(own, [reference], rival, metrics=list(metrics))
    assert [row.p_value for row in found] == pytest.approx(expected, abs=0.0011)
    assert min(expected) > 0.01


def test_ribes_ignores_case_and_sentences_with_no_reference():
    (found,) = tree2str.score(["The cat sat", "x"], [["the CAT sat", ""]], metrics=["ribes"])
    assert found.score == pytest.approx(100) and "case:lc" in found.signature


def test_sgml_is_scored_by_its_segments(write):
    def document(system, name, text):
        return f'<doc sysid="{system}" docid="{name}">\n<seg id="1">{text}</seg>\n</doc>\n'

    documents = [("r", "B", "no"), ("r", "A", ONE), ("s", "A", "no"), ("s", "B", TWO[:-2] + ".")]
    reference = write("r.sgm", "<refset>\n" + "".join(document(*d) for d in documents))
    right = write("h.sgm", "<tstset>\n" + document("h", "A", ONE) + document("h", "B", TWO))
    wrong = write("w.sgm", "<tstset>\n" + document("h", "A", "x") + document("h", "B", "y"))
    assert bleu(right, [reference]) == pytest.approx(100)
    assert bleu([TWO, ONE], [reference]) == pytest.approx(100)
    assert bleu(wrong, [reference]) == 0


def test_tabs_divide_references_or_words():
    assert bleu([ONE, TWO], [[f"{ONE}\t{TWO}", f"{ONE}\t{TWO}"]]) == pytest.approx(100)
    for count in (-1, 1):
        tabbed = [line.replace(" ", "\t", count) for line in (ONE, TWO)]
        assert bleu([ONE, TWO], [tabbed]) == pytest.approx(100)
    with pytest.raises(InputError, match="several references"):
        bleu([ONE, TWO], [[f"{ONE}\t{TWO}", TWO]])


def test_escapes_and_pieces_are_undone_unless_text_is_taken_as_it_is():
    pair = ["l&apos; eau est fro@@ ide ."], [["l' eau est froide ."]]
    assert bleu(*pair) == pytest.approx(100) and bleu(*pair, tokenize="none") < 30
