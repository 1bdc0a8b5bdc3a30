"""Each treebank's file gives the trees that the same sentences give in the Penn Treebank's form."""

import nltk
import pytest

from tree2str import InputError, as_tree, read_trees
from tree2str.corpus.intake import Intake
from tree2str.formats import sources, trees
from tree2str.formats.sentence import parsed

DOG = "(S (NP (NN dog)) (VP (VBZ barks)))"
SPREAD = "( (S (NP-SBJ (NN dog))\n     (VP (VBZ barks))) )\n"
TABLE = (
    "1\tdog\t_\tNN\t_\t_\t2\tnsubj\t_\t_\n2\tbarks\t_\tVBZ\t_\t_\t0\troot\t_\t_\n"
    "3\t#\t_\tSYM\t_\t_\t2\tpunct\t_\t_\n"
)
ROWS = [(1, "dog", "NN", 2, "nsubj"), (2, "barks", "VBZ", 0, "ROOT"), (3, "#", "SYM", 2, "punct")]


def table(row):
    return "".join(row.format(n=n, w=w, t=t, h=h, r=r) + "\n" for n, w, t, h, r in ROWS)


def tabbed(row):
    return table(row.replace(" ", "\t"))


DIALECTS = {
    "comments": (f"# id = 1\n{DOG}\n\n", DOG),
    "header": (f"*x*x*x*\n*x* Copyright (C) us *x*\n*x*x*x*\n\n{DOG}\n", DOG),
    "sgml": (f"<DOC>\n<DATE> 1 (May) </DATE>\n<S ID=7>\n{SPREAD}</S>\n</DOC>\n", DOG),
    "sgml on the line": (f"<s id='1'> {DOG} </s>\n", DOG),
    "corpussearch output": (f"/*\nquery: (A b)\n*/\n/~*\ndog barks\n(X,1)\n*~/\n{SPREAD}", DOG),
    "corpussearch": (
        "( (IP-MAT (NP-SBJ *con*) (VBD saw) (NP-OB1 (NUM 0))\n"
        "    (CP-THT (C 0) (IP-SUB (NP-SBJ *T*-1) (NP *が*) (NP *) (VBD fell))))\n  (ID A,1.2))\n",
        "(IP (VBD saw) (NP (NUM 0)) (CP (IP (VBD fell))))",
    ),
    "form-lemma": (
        "( (IP-MAT (NP-SBJ *pro*) (VBDI kom-koma) (. .-.)) (ID 1.X))\n",
        "(IP (VBDI kom) (. .))",
    ),
    "spmrl": ("( (S (NP-SUJ (NN##lem=a-b|n=s## dog)) (VP (VBZ##lem=x=y## barks))))\n", DOG),
    "lemmas": (
        "(\n  (S\n    (NP-SUJ\n      (NN dog dog))\n    (sn.e *0*)\n"
        "    (VP\n      (VBZ barks bark))))\n",
        DOG,
    ),
    "sejong": (
        "; 개(1)가 짖다\n(S\t(NP_SBJ 개/NNG + (/SS + 1/SN + )/SS + 가/JKS)\n\t(VP 짖/VV+다/EF))\n",
        "(S (NP_SBJ (NNG 개) (SS -LRB-) (SN 1) (SS -RRB-) (JKS 가)) (VP (VV 짖) (EF 다)))",
    ),
    "tiger": (
        '(VROOT (S (NN-SB Hund) ($( () ($*LRB* *RRB*) ($(-PNC ") ($( ))) ($. .))\n',
        '(ROOT (S (NN Hund) ($[ -LRB-) ($[ -RRB-) ($[ ") ($[ -RRB-)) ($. .))',
    ),
    "corenlp": (tabbed("{n} {w} x {t} O {h} {r}") + "\n", TABLE),
    "conll-2009": (tabbed("{n} {w} x x {t} Z _ _ {h} 1 {r} z _ _ A0") + "\n", TABLE),
    "conll-2009, predicted": (tabbed("{n} {w} _ x _ {t} _ _ _ {h} _ {r} _ _") + "\n", TABLE),
    "conll-2009, spaces": (table("{n} {w} x x {t} {t} _ _ {h} {h} {r} {r} _ _") + "\n", TABLE),
    "conll-2008": (tabbed("{n} {w} x {t} Z {w} x Z {h} {r} _") + "\n", TABLE),
    "conll-u plus": (tabbed("{n} {w} _ {t} _ _ {h} {r} _ _ 1 2") + "\n", TABLE),
    "malt": (tabbed("{w} {t} {h} {r}") + "\n", TABLE),
    "malt, no relations": (
        tabbed("{w} {t} {h}") + "\n",
        TABLE.replace("nsubj", "dep").replace("punct", "dep"),
    ),
}
each_dialect = pytest.mark.parametrize("text, plain", DIALECTS.values(), ids=DIALECTS)


def read(source, takes_text):
    sentences = list(parsed(Intake(unparsed=takes_text).sentences(source)))
    assert [sentence.problem for sentence in sentences] == [""] * len(sentences)
    return [sentence.tree for sentence in sentences]


@each_dialect
@pytest.mark.parametrize("takes_text", [False, True])
def test_from_a_file_and_a_string(write, text, plain, takes_text):
    assert read(write("a", text * 3), takes_text) == [as_tree(plain)] * 3
    assert read([text], takes_text) == [as_tree(plain)]


@each_dialect
@pytest.mark.parametrize("takes_text", [False, True])
def test_from_a_pipe_line_by_line(monkeypatch, text, plain, takes_text):
    for module in (sources, trees):
        monkeypatch.setattr(module, "is_stream", lambda _: True)
        lines = ([line] for line in (text * 2).splitlines())
        monkeypatch.setattr(module, "read_batches", lambda _, lines=lines: lines)
    assert read("-", takes_text) == [as_tree(plain)] * 2


@pytest.mark.parametrize(
    "text, words, labels",
    [
        (r"(NP (CD 1\/4) (SYM \*) (NN C:\x))", "1/4|*|C:\\x", "CD SYM NN NP"),
        ("(R-SIMPX-MOD (EN-ADD (NE-HD Bonn)) (v-fin é))", "Bonn|é", "NE EN-ADD v-fin R-SIMPX"),
        ("(S (SU (N hij)) (SU zij) (SU /))", "hij|zij", "N SU SU S"),
        ("(NP (JJ *so*) (NN *) (CD 0) (NN ID) (ID x))", "*so*|*|0|ID|x", "JJ NN CD NN ID NP"),
        ("(S (N bác sĩ) (V ngủ))", "bác sĩ|ngủ", "N V S"),
        ("(NP (NN TCP/IP))", "TCP/IP", "NN NP"),
    ],
)
def test_words_and_labels(text, words, labels):
    tree = as_tree(text)
    assert tree.words == tuple(words.split("|"))
    assert [node.label for node in tree.nodes[:-1]] == labels.split()


def test_nltk_reads_as_the_file_does():
    text, plain = DIALECTS["corpussearch"]
    assert as_tree(nltk.Tree.fromstring(text)) == as_tree(plain)


@pytest.mark.parametrize("takes_text", [False, True])
def test_a_parser_failure_is_an_empty_sentence(write, caplog, takes_text):
    found = read(write("a", f"SENTENCE_SKIPPED_OR_UNPARSABLE\n{DOG}\n"), takes_text)
    assert list(map(bool, found)) == [False, True] and "a:1: the parser failed" in caplog.text


def test_chunked_rows_are_tagged_words(write):
    text = "-DOCSTART- -X- O O\n\nRex NNP B-NP B-PER\nbarks VBZ B-VP O\n. . O O\n"
    (tree,) = read(write("a", text), takes_text=True)
    assert (tree.words, tree.tags()) == (("Rex", "barks", "."), ["NNP", "VBZ", "."])


@pytest.mark.parametrize(
    "text",
    ["<p>one two</p>\n<p>three</p>\n", "; a\n# b\n", "cat\tchat\t3\ndog\tchien\t5\n", "/* a\nb\n"],
)
def test_text_that_looks_like_notes_or_rows_is_text(write, text):
    found = read(write("a", text), takes_text=True)
    assert [tree.words for tree in found] == [tuple(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("(S (NP the dog) (VP (VBZ barks)))", "have no tags"),
        ("(S (N bác sĩ) (V nghỉ ngơi))", "lemma, or a word with a space"),
        ("<corpus>\n<t word='a'/>\n</corpus>", "no bracketed or CoNLL tree"),
        (f"{DOG}\n/* a\n{DOG}", r"no \*/ closes"),
        ("#begin document (a); part 0\na 0 0 Hi UH (TOP*) - -", "CoNLL-2012"),
        ("nsubj(barks-2, dog-1)\nroot(ROOT-0, barks-2)", "typed dependencies"),
    ],
)
def test_the_real_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_trees(write("a", text))
