import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import bracketed, dependency_trees
from tree2str import InputError
from tree2str.cli.main import main
from tree2str.preorder.applying import RulePreorderer, _best_choices
from tree2str.preorder.rules import RuleFile
from tree2str.syntax.heads import default_head_rules
from tree2str.syntax.patterns import Item, escape, parse_rule, rule_lines

MEETING = (
    "(S (NP (PRP I)) (VP (VBD had) (NP (DT a) (NN meeting)) (PP (IN with) (NP (DT the) (NN boss)))"
    " (PP (IN in) (NP (NN May)))) (. .))"
)


def conll(rows):
    cells = (row.split() for row in rows.split("|"))
    return "\n".join(
        f"{n}\t{word}\t_\t{tag}\t{fine}\t_\t{head}\t{relation}\t_\t_"
        for n, (word, tag, fine, head, relation) in enumerate(cells, 1)
    )


def orders(text, tree, count=1):
    marked = default_head_rules().mark(tree2str.as_tree(tree))
    found = RulePreorderer(RuleFile.parse(text, "rules")).orders(marked, count)
    return [" ".join(marked.words[word] for word in order) for _, order in found]


@pytest.mark.parametrize(
    "rules, source, expected",
    [
        ("en-hi", MEETING, "I May in the boss with a meeting had ."),
        ("en-ja", MEETING, "I May in the boss with a meeting had ."),
        (
            "en-hi",
            "(S (NP (PRP I)) (VP (VBD said) (SBAR (IN that) (S (NP (PRP he)) (VP (VBD left))))))",
            "I said that he left",
        ),
        (
            "en-ja",
            "(S (NP (PRP I)) (VP (VBD said) (SBAR (IN that) (S (NP (PRP he)) (VP (VBD left))))))",
            "I he left that said",
        ),
        (
            "en-hi",
            conll("he X X 3 nsubj|has X X 3 aux|gone X X 0 root|to X X 5 case|Agra X X 3 obl"),
            "he Agra to gone has",
        ),
        (
            "de-en",
            conll(
                "dass SCONJ IN 5 mark|er X X 5 nsubj|es X X 5 obj|nicht X X 5 advmod"
                "|gelesen VERB VBN 0 root|hat AUX VBC 5 aux"
            ),
            "dass er hat nicht gelesen es",
        ),
        (
            "de-en",
            conll("heute X X 2 advmod|nimmt VERB VBC 0 root|er X X 2 nsubj|an X X 2 compound:prt"),
            "heute er an nimmt",
        ),
    ],
)
def test_the_shipped_rules(rules, source, expected):
    assert str(next(tree2str.reorder([source], rules=rules))) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("PP : IN NP -> 2 1", "I had a meeting the boss with May in ."),
        ("PP : IN(IN) NP -> 1 2\nPP : _ _ -> 2 1", "I had a meeting the boss with in May ."),
        ("PP(in) : IN NP -> 1 2\nPP : _ _ -> 2 1", "I had a meeting the boss with in May ."),
        ("VP : v=V* rest=... -> ~rest v", "I in May with the boss a meeting had ."),
        ("VP : ^ !PP... PP... -> 3 2 1  # why", "I with the boss in May a meeting had ."),
        ("VP : /NN PP(in) -> swap\nVP : PP PP -> swap", "I had in May a meeting with the boss ."),
        (
            "NP : DT NN -> 2 1\n[back]\nNP : NN DT(a) -> 2 1",
            "I had a meeting with boss the in May .",
        ),
        ("TAGS : NN IN -> 2 1\nTAGS : DT NN -> 2 1", "I had a with meeting the in boss May ."),
        ("CHUNKS : VBD NP -> 2 1", "I a meeting had with the boss in May ."),
    ],
)
def test_what_a_rule_means(text, expected):
    assert orders(text, MEETING) == [expected]


def test_less_certain_rules_are_the_first_to_be_left_out():
    found = orders(
        "PP(in) : IN NP -> 2 1 @0.6\nPP : IN NP -> swap @0.99",
        "(X (PP (IN in) (NP (N a))) (PP (IN on) (NP (N b))))",
        9,
    )
    assert found[0] == "a in b on" and found.index("a in on b") < found.index("in a on b")
    assert len(found) == len(set(found)) == 4


@pytest.mark.parametrize(
    "line, cause",
    [
        ("PP IN NP -> 2 1", "expected PARENT :"),
        ("PP : IN NP -> 2", "each of the 2 children once"),
        ("PP : IN NP -> 2 2", "each of the 2 children once"),
        ("PP : IN NP -> noun 1", "no child is called 'noun'"),
        ("PP : a=IN a=NP -> 2 1", "two children are called"),
        ("PP : IN( NP -> 2 1", "cannot read 'IN('"),
        ("PP : IN NP -> 2 1 @0.2", "above 0.5"),
        ("PP : IN ... -> swap", "two sisters"),
        ("TAGS : IN NN -> 2 1", "not two kinds"),
    ],
)
def test_an_error_names_its_line(line, cause, write):
    rules = write("own.txt", f"# mine\r\nNP : DT NN -> 2 1\r\n{line}\r\n")
    with pytest.raises(InputError, match=f"own.txt:3: .*{re.escape(cause)}"):
        tree2str.reorder([MEETING], rules=rules)


def test_a_file_that_would_do_nothing_is_refused(write):
    with pytest.raises(InputError, match="its lines end in a lone CR"):
        tree2str.reorder([MEETING], rules=write("r", "# mine\rPP : IN NP -> 2 1\r"))


@given(st.text("ab_\\/()=^!|*#.->~@: [", min_size=1, max_size=5))
def test_any_name_can_be_written(name):
    ((_, parts),) = rule_lines(
        f"{escape(name)} : {escape(name)}/{escape(name)}({escape(name)}) -> 1"
    )
    own, other = Item(*[name] * 4, False), Item(*[name + "a"] * 4, False)
    pattern, _ = parse_rule(parts)
    assert pattern.match(own, [own]) and not pattern.match(own, [other])


@given(
    st.lists(st.sampled_from(["a", "b", "_", "a...", "!a...", "..."]), min_size=1, max_size=4),
    st.text("ab", max_size=6),
)
def test_matching_agrees_with_regular_expressions(tests, labels):
    groups = {"_": ".", "a...": "a*", "!a...": "b*", "...": ".*?"}
    expected = re.fullmatch("".join(f"({groups.get(test, test)})" for test in tests), labels)
    pattern, _ = parse_rule(["_", ":", *tests, "->", "1"])
    items = [Item(label, "", "", "", False) for label in "x" + labels]
    spans = expected and [range(*expected.span(n + 1)) for n in range(len(tests))]
    found = pattern.match(items[0], items[1:])
    assert (found and [(r.start, r.stop) for r in found]) == (
        spans and [(r.start, r.stop) for r in spans]
    )


@given(
    st.lists(st.lists(st.integers(-9, 0), min_size=1, max_size=3), max_size=5), st.integers(1, 9)
)
def test_the_best_choices_are_the_best(scores, count):
    scores = [sorted(own, reverse=True) for own in scores]
    every = sorted(map(sum, product(*scores)), reverse=True)
    assert [total for total, _ in _best_choices(scores, count)] == [
        t - every[0] for t in every[:count]
    ]


RULES = [
    *("_ : N ... V -> 3 ~2 1", "VP : ... ^ ... -> 3 1 2", "_ : _ _ -> swap", "_ : obj _ -> swap"),
    *("_ : _ det -> keep", "[next]", "_ : _(a) ... -> ~2 1 @0.6"),
]


@given(bracketed(7) | dependency_trees(7), st.lists(st.sampled_from(RULES), max_size=5))
def test_every_output_is_a_permutation(tree, rules):
    preorderer = RulePreorderer(RuleFile.parse("\n".join(rules), "rules"))
    found = preorderer.orders(default_head_rules().mark(tree), 6)
    assert all(sorted(order) == list(range(len(tree.words))) for _, order in found)
    assert found[0][1] == preorderer.orders(default_head_rules().mark(tree), 1)[0][1]
    assert rules or found[0][1] == list(range(len(tree.words)))


@pytest.mark.parametrize(
    "trees", [MEETING, conll("a X X 3 obj|b X X 0 root|c X X 2 obj|d X X 2 obj")]
)
def test_the_formats_agree_and_a_bad_sentence_loses_no_other(trees, write, tmp_path):
    bad = "(S (NP" if trees[0] == "(" else conll("a X X 1 obj") + "\n"
    source, outputs = str(write("in", f"{bad}\n{trees}\n")), {}
    for form in ("text", "order", "tree", "plf"):
        extra = ["--format", form, "-o", f"{tmp_path}/{form}", "--trace", f"{tmp_path}/trace"]
        assert main(["preorder", source, "--rules", "en-hi", *extra]) == 1
        outputs[form] = (tmp_path / form).read_text("utf-8").split("\n")
    words = tree2str.as_tree(trees).words
    moved = tuple(words[int(position)] for position in outputs["order"][1].split())
    assert outputs["text"] == ["", " ".join(moved), ""] and moved != words
    assert [tree.words for tree in tree2str.read_trees(tmp_path / "tree")] == [(), moved]
    assert outputs["plf"][1].startswith(f"((('{moved[0]}',")
    assert re.search(r"en-hi.txt:\d+ \[\w", (tmp_path / "trace").read_text("utf-8"))


@pytest.mark.parametrize("head", ["0 root", "_ _"])
def test_conll_comes_out_as_conll_and_keeps_its_empty_sentences(head, write, tmp_path):
    text = f"{conll(f'a X X {head}')}\n\n# text =\n\n" * 2
    options = ["--rules", str(write("r", "TAGS : A B -> 2 1")), "--format", "tree"]
    assert main(["preorder", str(write("in", text)), *options, "-o", f"{tmp_path}/out"]) == 0
    assert (tmp_path / "out").read_text("utf-8") == text
