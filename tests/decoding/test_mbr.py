"""`mbr=True` through a whole model, against the choice worked out from its n-best list."""

import math
from collections import Counter
from statistics import mean

import tree2str
from tree2str.tuning.mbr import LIST_SIZE, SHARPNESS

ORDERS = (1, 2, 3, 4)


def ngrams(words, order):
    return Counter(words[start : start + order] for start in range(len(words) - order + 1))


def gains(entries, weights):
    """Each candidate's smoothed log BLEU against the list's expected n-gram counts and length."""
    scale = SHARPNESS / mean(map(abs, weights.values()))
    odds = [math.exp((entry.score - entries[0].score) * scale) for entry in entries]
    expected, length = Counter(), 0.0
    for entry, own in zip(entries, odds, strict=True):
        length += len(entry.words) * own / sum(odds)
        for order in ORDERS:
            for ngram, count in ngrams(entry.words, order).items():
                expected[ngram] += count * own / sum(odds)

    def gain(words):
        precisions = []
        for counts in (ngrams(words, order) for order in ORDERS):
            matched = sum(min(count, expected[ngram]) for ngram, count in counts.items())
            precisions.append(math.log((matched + 1) / (counts.total() + 1)))
        return mean(precisions) + min(1 - length / max(len(words), 0.5), 0)

    return {entry.text: gain(entry.words) for entry in entries}


def test_an_unsure_model_gives_the_candidate_of_least_risk(channel, demo):
    # Scores are measured against the mean weight, so a large weight that never fires flattens them.
    channel.weights = {**channel.weights, "unlearned": -1000.0}
    overruled = 0
    for tree in tree2str.read_trees(demo / "test.ptb")[:8]:
        entries = channel.nbest(tree, LIST_SIZE)
        gain = gains(entries, channel.weights)
        chosen = channel.translate(tree, mbr=True).text
        assert gain[chosen] > max(gain.values()) - 1e-5
        overruled += gain[chosen] > gain[entries[0].text] + 1e-3
    assert overruled
