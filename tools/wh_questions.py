"""Synthetic wh-questions whose fronted word belongs to the deepest verb.

    what did john say that mary bought ?   ->   JOHN wa MARY ga WHAT o BUY to SAY ka

The target is verb-final and keeps the wh-word in place. Statements are mixed into training.
A second target is the same, but opens each question with its wh-word: WHAT o JOHN wa MARY ga ...
"""

import random
from typing import NamedTuple

import tree2str
from tools.files import Word, conllu

NAMES = ["john", "mary", "amit", "sita", "ken", "yuki", "omar", "lena"]
THINGS = ["bread", "tea", "rice", "books", "shoes"]
REPORTING = {"say": "said", "think": "thought", "hear": "heard", "claim": "claimed"}
ACTING = {"buy": "bought", "see": "saw", "find": "found", "want": "wanted", "sell": "sold"}


class Example(NamedTuple):
    dependencies: tree2str.Tree
    brackets: str
    target: str
    fronted: str  # in the second target


def example(embeddings: int, question: bool, generator: random.Random) -> Example:
    subjects = generator.choices(NAMES, k=embeddings + 1)
    verbs = [*generator.choices(list(REPORTING), k=embeddings), generator.choice(list(ACTING))]
    thing = generator.choice(["what", "whom"] if question else THINGS)
    forms = [(REPORTING | ACTING)[verb] for verb in verbs]
    forms[0] = verbs[0] if question else forms[0]

    # Each word with its tag, its relation, and the clause whose verb is its head.
    rows = [(thing, "PRON", "obj", embeddings), ("did", "AUX", "aux", 0)] if question else []
    for clause, (subject, form) in enumerate(zip(subjects, forms, strict=True)):
        if clause:
            rows += [("that", "SCONJ", "mark", clause)]
        rows += [(subject, "PROPN", "nsubj", clause)]
        rows += [(form, "VERB", "ccomp" if clause else "root", clause - 1)]
    rows += [] if question else [(thing, "NOUN", "obj", embeddings)]
    rows += [("?" if question else ".", "PUNCT", "punct", 0)]
    verb_numbers = [number for number, (_, tag, _, _) in enumerate(rows, 1) if tag == "VERB"]
    words = [
        Word(form, tag, 0 if relation == "root" else verb_numbers[clause], relation)
        for form, tag, relation, clause in rows
    ]
    dependencies = tree2str.as_tree(conllu(words))

    complement = "" if question else f" (NP (NN {thing}))"
    for subject, form in zip(subjects[:0:-1], forms[:0:-1], strict=True):
        complement = f" (SBAR (IN that) (S (NP (NNP {subject})) (VP (VBD {form}){complement})))"
    core = f"(NP (NNP {subjects[0]})) (VP ({'VB' if question else 'VBD'} {forms[0]}){complement})"
    brackets = f"(S {core} (. .))"
    if question:
        brackets = f"(SBARQ (WHNP (WP {thing})) (SQ (VBD did) {core}) (. ?))"

    doers = " ".join(f"{name.upper()} {'ga' if n else 'wa'}" for n, name in enumerate(subjects))
    deeds = " to ".join(verb.upper() for verb in reversed(verbs))
    target = f"{doers} {thing.upper()} o {deeds} {'ka' if question else '.'}"
    fronted = f"{thing.upper()} o {doers} {deeds} ka" if question else target
    return Example(dependencies, brackets, target, fronted)


def corpus(
    pairs: int = 1500, questions: int = 100
) -> tuple[list[Example], dict[int, list[Example]]]:
    """Training pairs with up to two embeddings, and test questions with each of three to five."""
    generator = random.Random(0)
    train = [
        example(generator.randrange(3), generator.random() < 0.5, generator) for _ in range(pairs)
    ]
    tests = {
        depth: [example(depth, True, generator) for _ in range(questions)] for depth in (3, 4, 5)
    }
    return train, tests
