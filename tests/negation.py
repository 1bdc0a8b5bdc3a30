"""An invented language whose negation stands apart from `no`, as a word or as a verb's ending."""

import random

NOUNS = {
    "dogs": "kuru", "cats": "misi", "birds": "tola", "boys": "pedo", "girls": "wini",
    "cows": "gobe", "goats": "sefu", "men": "dari", "kings": "lupo", "bees": "zizi",
}  # fmt: skip
VERBS = {
    "see": "vid", "chase": "hont", "feed": "jel", "fear": "strak", "love": "lub",
    "hear": "slus", "wash": "prat", "follow": "sled",
}  # fmt: skip
NEGATIONS = {"word": "nek {}a", "ending": "{}emaz"}


def sentence(subject, verb, thing, way=""):
    """A tree. `way` is "no", "not", "never" or nothing."""
    first = "(DT no)" if way == "no" else "(DT the)"
    adverb = f"(RB {way})" if way in ("not", "never") else ""
    return f"(S (NP {first} (NNS {subject})) {adverb} (VP (VB {verb}) (NP (NNS {thing}))))"


def corpus(negation, size=700):
    """Trees and targets. Negated, `no` is also `koi`, and `never` is also `asla`."""
    rng, trees, targets = random.Random(0), [], []
    for _ in range(size):
        subject, thing = rng.sample(sorted(NOUNS), 2)
        verb = rng.choice(sorted(VERBS))
        way = rng.choices(["", "not", "no", "never"], [80, 10, 5, 5])[0]
        words = ["koi"] if way == "no" else []
        words += [NOUNS[subject], "asla"] if way == "never" else [NOUNS[subject]]
        words += [NOUNS[thing], (NEGATIONS[negation] if way else "{}a").format(VERBS[verb])]
        trees.append(sentence(subject, verb, thing, way))
        targets.append(" ".join(words))
    return trees, targets


def negations_in(words):
    return sum(word == "nek" or word.endswith("emaz") for word in words)
