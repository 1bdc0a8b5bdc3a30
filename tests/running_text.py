"""A small corpus of running text. Its target puts verbs last and adjectives after their nouns."""

import random

NOUNS = {"dog": "hundo", "cat": "kato", "king": "rego", "horse": "cevalo", "girl": "knabino"}
VERBS = {"sees": "vidas", "likes": "amas", "finds": "trovas"}
ADJECTIVES = {"red": "ruga", "old": "maljuna"}
NAMES = ["Anna", "Peter", "Mary", "John"]


def corpus(size=300):
    """Source lines and target lines."""
    generator = random.Random(1)

    def phrase(ending):
        if generator.random() < 0.2:
            return [generator.choice(NAMES)] * 2
        noun, adjective = generator.choice(list(NOUNS)), generator.choice(list(ADJECTIVES))
        if generator.random() < 0.6:
            return f"the {noun}", NOUNS[noun] + ending
        return f"the {adjective} {noun}", f"{NOUNS[noun]}{ending} {ADJECTIVES[adjective]}"

    sides = [], []
    for _ in range(size):
        subject, verb, thing = phrase(""), generator.choice(list(VERBS)), phrase("n")
        lines = f"{subject[0]} {verb} {thing[0]}.", f"{subject[1]} {thing[1]} {VERBS[verb]}."
        for side, line in zip(sides, lines, strict=True):
            side.append(line[0].upper() + line[1:])
    return sides
