"""Long-distance moves: in synthetic questions, in the parser's trees, and in real en-hi."""

import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import tree2str
from tools import wh_questions
from tools.benchmark.parts.divergences import SUITE
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Run
from tools.files import Word, conllu, read_lines

SYSTEMS = ("treelet", "channel", "fragment")
PARSER_MODEL = "en_core_web_sm"
#: Correct trees, as form/UPOS/Penn tag/head/relation. Each is filled in ten ways.
FRAMES = {
    "What did you say that the ... ?": (
        "what/PRON/WP/8/dobj did/AUX/VBD/4/aux you/PRON/PRP/4/nsubj say/VERB/VB/0/root "
        "that/SCONJ/IN/8/mark the/DET/DT/7/det {who}/NOUN/NN/8/nsubj {did}/VERB/VBD/4/ccomp "
        "?/PUNCT/./4/punct"
    ),
    "I know what the ... .": (
        "I/PRON/PRP/2/nsubj know/VERB/VBP/0/root what/PRON/WP/6/dobj the/DET/DT/5/det "
        "{who}/NOUN/NN/6/nsubj {did}/VERB/VBD/2/ccomp ./PUNCT/./2/punct"
    ),
    "What does she think the ... ?": (
        "what/PRON/WP/7/dobj does/AUX/VBZ/4/aux she/PRON/PRP/4/nsubj think/VERB/VB/0/root "
        "the/DET/DT/6/det {who}/NOUN/NN/7/nsubj {did}/VERB/VBD/4/ccomp ?/PUNCT/./4/punct"
    ),
}


class Question(NamedTuple):
    """The numbers are positions of words."""

    tree: tree2str.Tree
    phrase: list[int]  # the fronted one
    owner: int  # the word that it belongs to
    subject: int | None  # the embedded subject that it should follow in Hindi


def tables(run: Run) -> Iterator[Table]:
    systems = [system for system in SYSTEMS if system in (run.options.systems or SYSTEMS)]
    real = "treelet" in systems and "en-hi" in (run.options.pairs or ["en-hi"])
    if not systems or (run.options.pairs and not real):
        raise Skipped("it measures none of the chosen pairs and systems")
    if not run.options.pairs:
        yield from synthetic_tables(run, systems)
    if real and (run.options.pairs or (run.options.data / "en-hi").is_dir()):
        yield from real_tables(run.tuned(run.trained("en-hi", "treelet")).load())


def synthetic_tables(run: Run, systems: Sequence[str]) -> Iterator[Table]:
    """How many questions come out exactly right, at depths beyond those of training."""
    train, tests = wh_questions.corpus(*run.size((1500, 100), trial=(300, 5)))
    first = tests[min(tests)][0]
    rows, examples = [], [["source", " ".join(first.dependencies.words)], ["right", first.target]]
    cases = [(system, "target") for system in systems]
    if "treelet" in systems:
        cases.append(("treelet", "fronted"))
    for system, side in cases:
        kind = "dependencies" if system == "treelet" else "brackets"
        name = system if side == "target" else f"{system} into a target that fronts"
        sources, targets = ([getattr(e, field) for e in train] for field in (kind, side))
        model = tree2str.train(sources, targets, system=system)
        row: list[object] = [f"{name}, on {kind}"]
        for group in tests.values():
            found = model.decode([getattr(example, kind) for example in group])
            right = [best.text == getattr(e, side) for (best,), e in zip(found, group, strict=True)]
            row.append(sum(right) / len(right))
        rows.append(row)
        examples.append([name, model.translate(getattr(first, kind)).text])
    depths = {str(depth): "{:.0%}" for depth in tests}
    yield Table("Long-distance moves", {"Exactly right, at depth": "{}"} | depths, rows)
    yield Table("The first question", {"From": "{}", "Text": "{}"}, examples)


def real_tables(model: tree2str.Model) -> Iterator[Table]:
    """The rows for raw text need spaCy's English model."""
    groups = {name: list(filled(frame)) for name, frame in FRAMES.items()}
    rows = [[f"Correct trees: {name}", tally(model, group)] for name, group in groups.items()]
    parsed = parsed_questions() if find_spec(PARSER_MODEL) else {}
    rows += [[f"Raw text: {name}", tally(model, group)] for name, group in parsed.items()]
    columns = {"en-hi": "{}", "Follows the embedded subject": "{}/{}"}
    yield Table("Fronted phrases in Hindi", columns, rows)
    if parsed:
        rows = [[name, (sum(map(is_attached, own)), len(own))] for name, own in parsed.items()]
        yield Table("Fronted phrases in `parse`", {"Set": "{}", "Attached rightly": "{}/{}"}, rows)


def filled(frame: str) -> Iterator[Question]:
    for who, did in zip(SUITE["words"]["who"], SUITE["words"]["did"], strict=True):
        who, did = who.split("=")[0], did.split("=")[0]
        rows = (word.split("/") for word in frame.format(who=who, did=did).split())
        words = [Word(form, upos, int(head), arc, xpos) for form, upos, xpos, head, arc in rows]
        forms = [word.form for word in words]
        tree = tree2str.as_tree(conllu(words))
        yield Question(tree, [forms.index("what")], forms.index(did), forms.index(who))


def parsed_questions() -> dict[str, list[Question]]:
    """The sets of long_distance.txt, with the trees that `parse` gives them."""
    sets: dict[str, list[str]] = {}
    for line in read_lines(Path(__file__).with_suffix(".txt")):
        if line.startswith("="):
            lines = sets[line.removeprefix("= ")] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    found = {}
    for name, lines in sets.items():
        trees = tree2str.parse([re.sub(r"[][<>{}]", "", line) for line in lines])
        found[name] = [marked(line, tree) for line, tree in zip(lines, trees, strict=True)]
    return found


def marked(line: str, tree: tree2str.Tree) -> Question:
    """The lines' only punctuation is at their ends, so blanks count their words."""
    at = {mark: line[: line.find(mark)].count(" ") for mark in "[]<{"}
    return Question(tree, [*range(at["["], at["]"] + 1)], at["<"], at["{"] if "{" in line else None)


def is_attached(question: Question) -> bool:
    """Whether the phrase's head, which is its last word, hangs from the word that it belongs to."""
    nodes, words = question.tree.nodes, question.tree.head_words()
    return any(
        words[index] == question.owner and words[child] == question.phrase[-1]
        for index, node in enumerate(nodes)
        for child in node.children
    )


def tally(model: tree2str.Model, questions: Sequence[Question]) -> tuple[int, int]:
    """How many have the wh-word's translation after the subject's. Both must be there."""
    outcomes = []
    for tree, phrase, _, subject in questions:
        if subject is not None:
            starts = dict(reversed(model.translate(tree).links))
            both = phrase[0] in starts and subject in starts
            outcomes.append(both and starts[phrase[0]] > starts[subject])
    return sum(outcomes), len(outcomes)
