"""Finding a corpus's compounds, by the frequencies of their parts (Koehn and Knight 2003)."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from tree2str.text.compounds import CompoundRules, Splitter, cuts

#: A commoner word is learned well enough whole.
MOST_USES = 10
#: A modifier may add so many letters to its word, as in Hochzeit-s. Each halves its frequency.
LINKING_LETTERS = 2
#: A head this short must be this common, since many endings are also words.
SHORT_HEAD, LEAST_SHORT_USES = 3, 20
#: A language makes compounds if this share of its words can be divided,
LEAST_DIVIDED = 0.02
#: and if in this share of those, the source has the usual translations of both parts. That is so
#: for 12% to 16% in German, and for under 1% in English, Turkish, Shipibo-Konibo and Wixarika.
LEAST_CONFIRMED = 0.05
#: That is tried on about so many words, in about so many pairs.
WORDS_TRIED, PAIRS_READ = 300, 10_000
#: A part's usual translation is found from this many of its pairs.
PAIRS_A_PART = 30

_LETTERS = re.compile(r"[^\W\d_]+")


def learn_compounds(
    lines: Sequence[Sequence[str]], sources: Iterable[str], heads: Iterable[str]
) -> CompoundRules:
    """From targets in true case, the text of their sources, and the words that may be heads.

    In a language that seldom makes compounds, no word is divided.
    """
    uses, heads = Counter(chain.from_iterable(lines)), set(heads)
    in_any_case = Counter[str]()
    for word, count in uses.items():
        in_any_case[word.lower()] += count
    best = {word: _best_cut(word, uses, in_any_case, heads) for word in uses}
    divided = {word: cut for word, cut in best.items() if cut}
    if len(divided) < LEAST_DIVIDED * len(uses):
        return CompoundRules()
    if _confirmed(divided, lines, sources) < LEAST_CONFIRMED:
        return CompoundRules()
    modifiers = sorted({modifier for modifier, _ in divided.values()})
    splitter = Splitter(CompoundRules(modifiers), heads)
    whole = [word for word in uses if word not in divided and len(splitter.parts(word)) > 1]
    return CompoundRules(modifiers, whole)


def _best_cut(
    word: str, uses: Mapping[str, int], in_any_case: Counter[str], heads: set[str]
) -> tuple[str, str] | None:
    """The parts whose frequencies have the greatest geometric mean, if that beats the word's."""
    best, most = None, float(uses[word])
    for modifier, head in cuts(word) if most <= MOST_USES else ():
        if head not in heads or (len(head) <= SHORT_HEAD and uses[head] < LEAST_SHORT_USES):
            continue
        frequency = max(in_any_case[base] / 2**added for added, base in _bases(modifier))
        if (mean := math.sqrt(frequency * uses[head])) > most:
            best, most = (modifier, head), mean
    return best


def _bases(modifier: str) -> list[tuple[int, str]]:
    """The words that it may be made of, each with how many letters it would add."""
    most = min(LINKING_LETTERS, len(modifier) - SHORT_HEAD)
    return [(added, modifier.lower()[: len(modifier) - added]) for added in range(most + 1)]


def _confirmed(
    divided: Mapping[str, tuple[str, str]], lines: Sequence[Sequence[str]], sources: Iterable[str]
) -> float:
    """The share of divided words whose source has a different usual translation for each part."""
    every = len(lines) // PAIRS_READ + 1
    read = [
        ({word.lower() for word in line}, set(_LETTERS.findall(source.lower())))
        for number, (line, source) in enumerate(zip(lines, sources, strict=True))
        if number % every == 0
    ]
    frequencies = Counter(chain.from_iterable(source for _, source in read))
    beside: dict[str, list[set[str]]] = defaultdict(list)  # [target word] its pairs' sources
    for target, source in read:
        for word in target:
            beside[word].append(source)

    def translation(word: str) -> str:
        """By the Dice coefficient, and of equals the first in the alphabet."""
        pairs = beside[word][:PAIRS_A_PART]
        scale = len(beside[word]) / max(len(pairs), 1)
        together = Counter(chain.from_iterable(pairs))
        dice = {w: n * scale / (len(beside[word]) + frequencies[w]) for w, n in together.items()}
        return max(sorted(dice), key=dice.__getitem__, default="")

    def is_confirmed(word: str) -> bool:
        modifier, head = divided[word]
        base = max((base for _, base in _bases(modifier)), key=lambda own: len(beside[own]))
        wanted = {translation(base), translation(head.lower())}
        return len(wanted) == 2 and wanted <= beside[word.lower()][0]

    seen = [word for word in divided if beside[word.lower()]]
    tried = seen[:: len(seen) // WORDS_TRIED + 1]
    return sum(map(is_confirmed, tried)) / max(len(tried), 1)
