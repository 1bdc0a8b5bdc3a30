"""Synthetic wh-questions whose fronted word belongs to the deepest verb, and each system's score.

    what did john say that mary bought ?   ->   JOHN wa MARY ga WHAT o BUY to SAY ka

The target is verb-final and keeps the wh-word in place. Statements are mixed into training.
"""

import random
from typing import NamedTuple

import tree2str
from tree2str.syntax.building import from_heads
from tree2str.syntax.tree import Tree

NAMES = ["john", "mary", "amit", "sita", "ken", "yuki", "omar", "lena"]
THINGS = ["bread", "tea", "rice", "books", "shoes"]
REPORTING = {"say": "said", "think": "thought", "hear": "heard", "claim": "claimed"}
ACTING = {"buy": "bought", "see": "saw", "find": "found", "want": "wanted", "sell": "sold"}


class Example(NamedTuple):
    dependencies: Tree
    brackets: str
    target: str


def example(embeddings: int, question: bool, chance: random.Random) -> Example:
    subjects = chance.choices(NAMES, k=embeddings + 1)
    verbs = [*chance.choices(list(REPORTING), k=embeddings), chance.choice(list(ACTING))]
    thing = chance.choice(["what", "whom"] if question else THINGS)
    forms = [(REPORTING | ACTING)[verb] for verb in verbs]
    forms[0] = verbs[0] if question else forms[0]

    # Each word with its tag, its relation, and the clause whose verb is its head.
    rows = [(thing, "PRON", "obj", embeddings), ("did", "AUX", "aux", 0)] if question else []
    for clause, (subject, form) in enumerate(zip(subjects, forms, strict=True)):
        rows += [("that", "SCONJ", "mark", clause)] * (clause > 0)
        rows += [(subject, "PROPN", "nsubj", clause)]
        rows += [(form, "VERB", "ccomp" if clause else "root", clause - 1)]
    rows += [] if question else [(thing, "NOUN", "obj", embeddings)]
    rows += [("?" if question else ".", "PUNCT", "punct", 0)]
    words, tags, relations, clauses = zip(*rows, strict=True)
    places = [*(place for place, tag in enumerate(tags) if tag == "VERB"), -1]
    dependencies = from_heads(words, tags, [places[clause] for clause in clauses], relations)

    complement = "" if question else f" (NP (NN {thing}))"
    for subject, form in zip(subjects[:0:-1], forms[:0:-1], strict=True):
        complement = f" (SBAR (IN that) (S (NP (NNP {subject})) (VP (VBD {form}){complement})))"
    core = f"(NP (NNP {subjects[0]})) (VP ({'VB' if question else 'VBD'} {forms[0]}){complement})"
    brackets = f"(S {core} (. .))"
    if question:
        brackets = f"(SBARQ (WHNP (WP {thing})) (SQ (VBD did) {core}) (. ?))"

    target = [f"{name.upper()} {'ga' if clause else 'wa'}" for clause, name in enumerate(subjects)]
    target += [f"{thing.upper()} o", " to ".join(verb.upper() for verb in reversed(verbs))]
    return Example(dependencies, brackets, " ".join([*target, "ka" if question else "."]))


def corpus(seed: int = 0) -> tuple[list[Example], dict[int, list[Example]]]:
    """Training pairs with up to two embeddings, and test questions with three to five."""
    chance = random.Random(seed)
    train = [example(chance.randrange(3), chance.random() < 0.5, chance) for _ in range(1500)]
    return train, {depth: [example(depth, True, chance) for _ in range(100)] for depth in (3, 4, 5)}


def accuracy(system: str, seed: int = 0) -> dict[int, float]:
    """The share of test questions translated exactly, by embeddings, with default weights."""
    train, tests = corpus(seed)
    side = 0 if system == "treelet" else 1
    model = tree2str.train([e[side] for e in train], [e.target for e in train], system=system)
    print(f"{system}: {model.translate(tests[3][0][side])}")
    return {
        depth: sum(model.translate(e[side]).text == e.target for e in examples) / len(examples)
        for depth, examples in tests.items()
    }


if __name__ == "__main__":
    first = corpus()[1][3][0]
    print(f"source: {' '.join(first.dependencies.words)}\ntarget: {first.target}")
    for name in ("treelet", "channel", "fragment"):
        print(f"  exactly right, by embeddings: {accuracy(name)}")
