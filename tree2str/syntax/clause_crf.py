"""Clauses without a parser: linear-chain CRFs over words and tags (Ramanathan et al. 2011).

Each word is labelled with how many clauses open at it and how many close. Of the labellings whose
brackets balance, the one with the likeliest labels is taken.
"""

import logging
import math
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.extras import require_extra
from tree2str.syntax.clauses import spans_of
from tree2str.syntax.tree import TEXT, Tree
from tree2str.syntax.zones import Clause

log = logging.getLogger(__name__)

MAX_DEPTH = 12
_FINITE = {"VBZ", "VBD", "VBP", "MD"}

Span = tuple[int, int]
Features = list[list[str]]


class Crfs(NamedTuple):
    """CRFsuite models, as bytes."""

    tagger: Array  # for text that comes without tags
    finite: Array
    non_finite: Array


def learn_crfs(trees: Sequence[Tree], clauses: Sequence[Sequence[Clause]]) -> Crfs:
    log.info("Training a tagger on %d sentences", len(trees))
    tags = [tree.finest_tags() for tree in trees]
    words = (_word_features(tree.words) for tree in trees)
    models = [_fit(words, tags, "pa", {"max_iterations": 8})]
    for kind in ("finite", "non-finite"):
        log.info("Training the CRF for %s clauses", kind)
        features = map(_clause_features, (tree.words for tree in trees), tags)
        labels = [
            _labels(len(own), spans_of(c, kind)) for own, c in zip(tags, clauses, strict=True)
        ]
        models.append(
            _fit(features, labels, "lbfgs", {"c1": 0.05, "c2": 1.0, "max_iterations": 100})
        )
    return Crfs(*models)


def _fit(
    features: Iterable[Features], labels: Sequence[list[str]], how: str, settings: dict[str, float]
) -> Array:
    trainer = require_extra("pycrfsuite", "crf").Trainer(how, settings, verbose=False)
    for pair in zip(features, labels, strict=True):
        trainer.append(*pair)
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(str(Path(folder, "model")))
        return np.frombuffer(Path(folder, "model").read_bytes(), np.uint8)


class ClauseCrf:
    def __init__(self, crfs: Crfs) -> None:
        self._bytes = [model.tobytes() for model in crfs]  # CRFsuite reads them in place.
        self._taggers = [require_extra("pycrfsuite", "crf").Tagger() for _ in crfs]
        for tagger, model in zip(self._taggers, self._bytes, strict=True):
            tagger.open_inmemory(model)
        self._lock = threading.Lock()

    def find(self, tree: Tree) -> list[Clause]:
        """Finite clauses, then the others. Only the tree's words and tags are read."""
        with self._lock:
            tagger, *taggers = self._taggers
            tags = (
                tagger.tag(_word_features(tree.words)) if tree.kind == TEXT else tree.finest_tags()
            )
            features = _clause_features(tree.words, tags)
            return [
                Clause(*span, finite)
                for crf, finite in zip(taggers, (True, False), strict=True)
                for span in best_brackets(_marginals(crf, features))
            ]


def _marginals(crf: Any, features: Features) -> list[dict[Span, float]]:
    crf.set(features)
    labels = {label: (label.count("("), label.count(")")) for label in crf.labels()}
    return [
        {(0, 0): -50.0}
        | {pair: math.log(crf.marginal(name, at) + 1e-20) for name, pair in labels.items()}
        for at in range(len(features))
    ]


def best_brackets(scores: Sequence[Mapping[Span, float]]) -> list[Span]:
    """The spans of the best balanced choice of (opened, closed) at each word, outermost first."""
    best: dict[int, tuple[float, Any]] = {0: (0.0, None)}  # by depth: a score and a linked list
    for choices in scores:
        reached: dict[int, tuple[float, Any]] = {}
        for depth, (score, before) in best.items():
            for (opened, closed), gain in choices.items():
                after = depth + opened - closed
                if 0 <= after <= MAX_DEPTH and score + gain > reached.get(after, (-math.inf,))[0]:
                    reached[after] = score + gain, (opened, closed, before)
        best = reached
    spans, ends, chain = set(), [], best[0][1]
    for position in reversed(range(len(scores))):
        opened, closed, chain = chain
        ends += [position + 1] * closed
        spans |= {(position, ends.pop()) for _ in range(opened)}
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def _labels(length: int, spans: Sequence[Span]) -> list[str]:
    labels = ["*"] * length
    for start, end in spans:
        labels[start] = "(" + labels[start]
        labels[end - 1] += ")"
    return labels


def _window(values: Sequence[str]) -> list[str]:
    return ["<"] * 3 + list(values) + [">"] * 3


def _word_features(words: Sequence[str]) -> Features:
    low = _window([word.lower() for word in words])
    shapes = _window([re.sub(r"(.)\1+", r"\1", "".join(map(_shape, word))) for word in words])
    return [
        [f"w{d}={low[at + d]}" for d in range(-2, 3)]
        + [f"end{n}={low[at][-n:]}" for n in range(1, 5)]
        + [f"end{d:+}={low[at + d][-2:]}" for d in (-1, 1)]
        + [f"start={low[at][:3]}", f"shape={shapes[at]}", f"first={shapes[at]}{at == 3}", "bias"]
        for at in range(3, len(low) - 3)
    ]


def _shape(letter: str) -> str:
    if letter.isupper():
        return "A"
    if letter.isalpha():
        return "a"
    return "0" if letter.isdigit() else letter


def _skeleton(words: Sequence[str], tags: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The tokens that shape clauses: verbs, conjunctions, wh-words and punctuation."""
    for position, (word, tag) in enumerate(zip(words, tags, strict=True)):
        after_verb = any(
            other in _FINITE or other[:2] == "VB" for other in tags[max(position - 2, 0) : position]
        )
        if tag in _FINITE:
            yield position, "V"
        elif tag in ("CC", "TO") or tag[0] == "W" or not tag[0].isalpha():
            yield position, tag[0] if tag[0] == "W" else tag
        elif tag[:2] == "VB" and not after_verb:
            yield position, tag
        elif tag == "IN" and word.lower() in _SUBORDINATORS:
            yield position, "SUB"


_SUBORDINATORS = {
    *("although", "as", "because", "if", "once", "since", "so", "that", "though", "unless"),
    *("until", "whereas", "whether", "while"),
}


def _clause_features(words: Sequence[str], tags: Sequence[str]) -> Features:
    low, around = _window([word.lower() for word in words]), _window(tags)
    skeleton, features = list(_skeleton(words, tags)), []
    marks, verbs = _window([mark for _, mark in skeleton]), [p for p, m in skeleton if m == "V"]
    passed = 0
    for position in range(len(words)):
        at = position + 3
        before = marks[passed : passed + 3][::-1]  # the nearest marks of the skeleton, outwards
        if passed < len(skeleton) and skeleton[passed][0] == position:
            passed += 1
        after = marks[passed + 3 : passed + 6]
        earlier = sum(verb <= position for verb in verbs)
        ahead = min(verbs[earlier] - position, 6) if earlier < len(verbs) else 0
        counts = f"{min(earlier, 4)} {min(len(verbs) - earlier, 3)}"
        left, tag, right = around[at - 1 : at + 2]
        last_verb = low[verbs[earlier - 1] + 3] if earlier else "<"
        found = [
            *(f"{low[at + d]}" for d in range(-2, 3)),
            *(" ".join(low[at + d : at + d + 2]) for d in (-1, 0)),
            *(" ".join(around[at + d : at + d + n]) for n in (1, 2, 3) for d in range(-n, 2)),
            *(f"{low[at + d]} {tag}" for d in (-1, 1)),
            *(f"{low[at]} {other}" for other in (left, right, after[0], " ".join(after[:2]))),
            *(f"{left} {tag} {' '.join(after[:n])}" for n in (1, 2, 3)),
            *(f"{right} {' '.join(before[:n])}" for n in (1, 2, 3)),
            *(f"{right} {' '.join(after[:n])}" for n in (2, 3)),
            *(f"{other} {counts}" for other in (left, tag, right, f"{right} {around[at + 2]}")),
            *(f"{other} {before[0]} {after[0]}" for other in (tag, left, right)),
            f"{right} {' '.join(before[:2])} {' '.join(after[:2])}",
            f"{left} {tag} {ahead}",
            f"{low[at - 1]} {after[0]}",
            f"{last_verb} {tag} {after[0]}",
            f"{last_verb} {right} {before[0]}",
        ]
        features.append([f"{number}={text}" for number, text in enumerate(found)])
    return features
