"""Sample the synthetic demo corpus in corpora/demo from grammars/demo.txt."""

import random
from collections import defaultdict

from tools.files import DEMO, ROOT, read_lines

TRAIN, TEST = 600, 50

Grammar = dict[str, list[tuple[float, list[str], list[str]]]]


def read_grammar() -> Grammar:
    grammar: Grammar = defaultdict(list)
    for line in read_lines(ROOT / "grammars" / "demo.txt"):
        if line and not line.startswith("#"):
            weight, symbol, _, *sides = line.split()
            arrow = sides.index("=>")
            grammar[symbol].append((float(weight), sides[:arrow], sides[arrow + 1 :]))
    return grammar


def sample(grammar: Grammar, symbol: str, generator: random.Random) -> tuple[str, list[str]]:
    """A bracketed English tree and its Hindi words."""
    rules = grammar[symbol]
    _, english, hindi = generator.choices(rules, [weight for weight, _, _ in rules])[0]
    label = symbol.split("_")[0]
    if english[0].startswith('"'):
        return f"({label} {english[0][1:-1]})", hindi
    trees, parts = zip(*(sample(grammar, child, generator) for child in english), strict=True)
    words = [w for item in hindi for w in (parts[int(item) - 1] if item.isdigit() else [item])]
    return f"({label} {' '.join(trees)})", words


def corpus() -> dict[str, str]:
    """The text of each file."""
    grammar, generator = read_grammar(), random.Random(0)
    pairs: dict[str, str] = {}
    while len(pairs) < TRAIN + TEST:
        tree, words = sample(grammar, "S", generator)
        pairs.setdefault(f"(ROOT {tree})\n", " ".join(words) + "\n")
    shuffled = generator.sample(list(pairs), len(pairs))
    files = {}
    for name, trees in (("train", shuffled[:TRAIN]), ("test", shuffled[TRAIN:])):
        files[f"{name}.ptb"] = "".join(trees)
        files[f"{name}.hi"] = "".join(pairs[tree] for tree in trees)
    return files


if __name__ == "__main__":
    for name, text in corpus().items():
        (DEMO / name).write_text(text, encoding="utf-8", newline="\n")
