"""Where the sentences of a paragraph end."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from tree2str.text.unspaced import HAN, KANA, SOUTHEAST_ASIAN

#: A sentence with more words and marks than this is cut, so that none passes a tree's limit.
MOST_TOKENS = 500
#: The pieces that it is cut into have at most this many.
PIECE_TOKENS = 100

_UNSPACED = f"{HAN}{KANA}{SOUTHEAST_ASIAN}"
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+|\S")
_PLAIN_QUOTES = str.maketrans("“”„«»‘’", '"""""\'\'')
_APOSTROPHE = re.compile(r"(?<=\w)'")
_LETTER = re.compile(r"[^\W\d_]")
_BEFORE_STOP = re.compile(r"(?<![\w.])([^\W\d_]{2,}+)(?=\.\s+(\w))")
#: Where an overlong sentence is cut, from the best place to the worst.
_CUTS = [re.compile(cut) for cut in (r"[.!?।]\s|[。！？]", r"[;:]\s|[；：]", r",\s|[，、]", r"\s")]


def sentence_spans(text: str, language: str, known: Container[str] = ()) -> list[tuple[int, int]]:
    """The start and end of each sentence. Together they are the whole text.

    `known` has a model's source words in lower case, and its abbreviations with their stops.
    """
    from sentencex import get_sentence_boundaries

    def unmistakable(found: re.Match[str]) -> str:
        """The library's abbreviations ignore case, so `ill.` is hidden as `jjj.`, which is none."""
        word, following = found.groups()
        if word.islower() and word in known and f"{word}." not in known:
            return "j" * len(word) if following.isupper() else word
        if (
            known and word.islower() and following.islower()
        ):  # an abbreviation that the library may lack
            inner.add(found.start(2))
        return word

    inner: set[int] = set()
    # The style of a quotation mark must not matter, nor an apostrophe be taken for one.
    plain = text if text.isascii() else text.translate(_PLAIN_QUOTES)
    plain = plain.encode(errors="replace").decode()  # The library refuses a lone surrogate.
    found = get_sentence_boundaries(
        language, _BEFORE_STOP.sub(unmistakable, _APOSTROPHE.sub("ʼ", plain))
    )
    bounds = [0]
    for sentence, following in pairwise(found):
        end = following["start_index"]
        is_real = end not in inner and _parts_sentences(sentence["text"])
        if is_real and _LETTER.search(text, bounds[-1], end):
            bounds.append(end)
    if len(bounds) > 1 and not _LETTER.search(text, bounds[-1]):
        bounds.pop()
    spans = pairwise([*bounds, len(text)])
    return [piece for start, end in spans for piece in _cut(text, start, end)]


def _parts_sentences(first: str) -> bool:
    """Not inside `file.Name`, nor at the free stop of text that is already tokenised."""
    if first[-1:].isspace():
        return not first.rstrip().endswith(" .")
    return not first[-1:].isascii()


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if end - start > MOST_TOKENS:
        tokens = [token.start() for token in _TOKEN.finditer(text, start, end)]
        if len(tokens) > MOST_TOKENS:
            first = 0
            while len(tokens) - first > PIECE_TOKENS:
                cut = _best_cut(text, tokens[first + 1], tokens[first + PIECE_TOKENS])
                yield start, cut
                start = cut
                while first < len(tokens) and tokens[first] < cut:
                    first += 1
    yield start, end


def _best_cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _CUTS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
