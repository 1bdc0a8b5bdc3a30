"""Known words that differ from an unknown one only in their ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable, KeysView
from itertools import permutations
from os.path import commonprefix

LEAST_STEM = 3
MAX_ENDING = 5
#: A change of ending is believed if this many pairs of words with one translation show it.
LEAST_PAIRS = 4


def _change(word: str, relative: str) -> str | None:
    """The two endings, divided by a tab, if the words share a stem."""
    stem = len(commonprefix([word, relative]))
    if stem < LEAST_STEM or max(len(word), len(relative)) - stem > MAX_ENDING:
        return None
    return f"{word[stem:]}\t{relative[stem:]}"


def learn_endings(translations: Iterable[tuple[str, str]]) -> Counter[str]:
    """How many pairs of source words with a translation in common show each change of ending."""
    families = defaultdict(list)
    for source, target in translations:
        if source.isalpha():
            families[source[:LEAST_STEM], target].append(source)
    pairs = {pair for words in families.values() for pair in permutations(words[:20], 2)}
    counts = Counter(filter(None, (_change(*pair) for pair in sorted(pairs))))
    return Counter({change: count for change, count in counts.items() if count >= LEAST_PAIRS})


class Relatives:
    def __init__(self, changes: Iterable[tuple[str, int]], known: KeysView[str]) -> None:
        """`changes` are the items of `learn_endings`."""
        self._known = known
        self._others: dict[str, dict[str, int]] = {}
        for change, count in changes:
            ending, other = change.split("\t")
            self._others.setdefault(ending, {})[other] = count

    def of(self, word: str) -> list[tuple[str, int]]:
        """Each relative among the known words, and how well its ending is attested."""
        found = []
        for cut in range(max(LEAST_STEM, len(word) - MAX_ENDING), len(word) + 1):
            if others := self._others.get(word[cut:]):
                known = self._known & map(word[:cut].__add__, others)
                found += [(relative, others[relative[cut:]]) for relative in known]
        return sorted(found)
