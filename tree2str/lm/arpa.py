"""ARPA files: read leniently, written strictly, with base-10 logarithms.

A corpus word spelt <s>, </s> or <unk> is an ordinary word, and is written after a backslash.
"""

import logging
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.formats.lines import BinaryFileError, FilePath, display_name, read_lines, tokens
from tree2str.lm.ngrams import END, FIRST_WORD, MAX_ORDER, START, UNKNOWN, LanguageModel, Level
from tree2str.runtime.arrays import Array, unique_rows
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)

MARKERS = {"<unk>": UNKNOWN, "<s>": START, "</s>": END}
#: The base-10 score of <unk> in a file that has none, and the lowest that is read.
LOWEST = -100.0
#: A language model must know this share of the running words of the corpus's targets.
LEAST_COVERAGE = 0.5
#: Below this share there is a warning.
GOOD_COVERAGE = 0.85
#: If it would know this much more but for their case, it is refused too.
MOST_LOST_TO_CASE = 0.2

_LN10 = math.log(10)
_LIKE_MARKER = re.compile(r"\\*(<unk>|</?s>)")
_SECTION = re.compile(r"\\([0-9]{1,3})-grams:")
_COUNT = re.compile(r"ngram([0-9]{1,3})=([0-9]{1,18})")

#: One length's n-grams as [n-gram, place] symbols, and as [n-gram, score | backoff].
_Section = tuple[Array, Array]


def write_arpa(model: LanguageModel, vocabulary: Vocabulary) -> Iterator[str]:
    """The lines of a word model's ARPA file."""
    names = [*MARKERS, *[""] * (model.first_slot[0] - 1 - FIRST_WORD)]
    for word, symbol in zip(vocabulary.words, model.symbols.tolist(), strict=False):
        if symbol != UNKNOWN:
            names[symbol] = f"\\{word}" if _LIKE_MARKER.fullmatch(word) else word
    levels = [np.flatnonzero(model.table["length"] == n + 1) for n in range(model.order)]
    yield "\\data\\"
    yield from (f"ngram {length}={len(slots)}" for length, slots in enumerate(levels, 1))
    texts = {0: ""}
    for length, slots in enumerate(levels, 1):
        yield from ("", f"\\{length}-grams:")
        shorter, texts = texts, {}
        for slot, entry in zip(slots.tolist(), model.table[slots].tolist(), strict=True):
            context, symbol, score, backoff = entry[:4]
            texts[slot] = f"{shorter[context]} {names[symbol]}"
            line = f"{min(score / _LN10, 0):.7g}\t{texts[slot][1:]}"
            yield f"{line}\t{backoff / _LN10:.7g}" if length < model.order else line
    yield from ("", "\\end\\")


def read_arpa(path: FilePath) -> tuple[LanguageModel, Vocabulary]:
    """The file's model, and its words."""
    symbols, sections = _read_sections(path)
    named = list(symbols)[FIRST_WORD:]
    words = Vocabulary(name[1:] if _LIKE_MARKER.fullmatch(name) else name for name in named)
    mapping = np.arange(len(words)) + FIRST_WORD
    return LanguageModel.build(_close(sections, len(symbols)), mapping), words


def require_coverage(known: Vocabulary, targets: Sequence[Sequence[str]], name: str) -> None:
    """Refuse a language model of another language, case or tokenisation than the targets.

    Punctuation and numbers are not counted, since most models know them.
    """
    counts = Counter(chain.from_iterable(targets))
    counts = Counter({word: n for word, n in counts.items() if any(map(str.isalpha, word))})
    if not (total := counts.total()):
        return
    missing = Counter({word: n for word, n in counts.items() if word not in known.ids})
    coverage = 1 - missing.total() / total
    folded = {word.lower() for word in known.words}
    lost_to_case = sum(n for word, n in missing.items() if word.lower() in folded) / total
    examples = ", ".join(repr(word) for word, _ in missing.most_common(3))
    finding = f"{name} covers only {coverage:.0%} of the target's words; it lacks {examples}"
    if lost_to_case > MOST_LOST_TO_CASE:
        raise InputError(
            f"{finding}. It would cover {coverage + lost_to_case:.0%} but for upper and lower "
            "case. Give both the same case, or leave out --lm"
        )
    if coverage < LEAST_COVERAGE:
        raise InputError(
            f"{finding}. Is it of another language or tokenisation? "
            "Leave out --lm, or give its text with --lm-text"
        )
    if coverage < GOOD_COVERAGE:
        log.warning("%s. Translations will avoid the words that it lacks", finding)


def _data_lines(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """The number and fields of each line after the notes, up to the end mark."""
    name, started = display_name(path), False
    try:
        for number, fields in enumerate(map(tokens, read_lines(path)), 1):
            if not started:
                if fields[:1] in (["iARPA"], ["qARPA"]):
                    raise InputError(
                        f"{name} is in IRSTLM's {fields[0]} format, whose numbers are not ARPA's. "
                        "Convert it with `compile-lm --text=yes`"
                    )
                started = fields == ["\\data\\"]
            elif fields == ["\\end\\"]:
                return
            elif fields:
                yield number, fields
    except BinaryFileError:
        raise InputError(
            f"{name} is a binary file, such as KenLM's `build_binary` makes. "
            "Give the ARPA file that it was built from, as UTF-8 text"
        ) from None
    if not started:
        raise InputError(f"{name} has no \\data\\ line, so it is not an ARPA file")
    raise InputError(f"{name} has no \\end\\ line: it is cut short")


def _read_sections(path: FilePath) -> tuple[dict[str, int], list[_Section]]:
    name, symbols = display_name(path), dict(MARKERS)
    promised: dict[int, int] = {}
    grams: list[array[int]] = []
    numbers: list[array[float]] = []
    for number, fields in _data_lines(path):
        length = len(grams)
        if heading := _SECTION.fullmatch(fields[0]):
            if int(heading[1]) != length + 1 or length == MAX_ORDER:
                raise InputError(
                    f"{name}:{number}: sections must run from 1 to at most {MAX_ORDER}"
                )
            grams.append(array("i"))
            numbers.append(array("d"))
        elif not length:
            if count := _COUNT.fullmatch("".join(fields)):
                promised[int(count[1])] = int(count[2])
        else:
            try:
                (backoff,) = map(float, fields[length + 1 :] or "0")
                score = float(fields[0])
                if len(fields) <= length or not (score < 1e-3 and backoff < 100):
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"{name}:{number}: expected a log probability, {length} word(s) "
                    "and perhaps a back-off weight"
                ) from None
            grams[-1].extend([symbols.setdefault(w, len(symbols)) for w in fields[1 : length + 1]])
            numbers[-1].extend((max(score, LOWEST), max(backoff, LOWEST)))
    if not grams or not grams[0]:
        raise InputError(f"{name} has no 1-grams")
    for length, wanted in promised.items():
        found = len(numbers[length - 1]) // 2 if 1 <= length <= len(numbers) else 0
        if found < wanted:
            raise InputError(f"{name} promises {wanted} {length}-grams but holds {found}")
    # CMU's models may spell a marker in capitals. Beside the marker, that is a word.
    meant = np.arange(len(symbols), dtype=np.int32)
    for marker, symbol in MARKERS.items():
        if marker.upper() in symbols and symbol not in grams[0]:
            meant[symbols[marker.upper()]] = symbol
    return symbols, [
        (meant[np.array(gram, np.int32)].reshape(-1, length), np.array(pair).reshape(-1, 2) * _LN10)
        for length, (gram, pair) in enumerate(zip(grams, numbers, strict=True), 1)
    ]


def _close(sections: list[_Section], size: int) -> list[Level]:
    """Levels with the contexts and suffixes that pruning left out, scored as back-off would."""
    levels: list[Level] = []
    above = np.zeros((0, len(sections) + 1), np.int32)
    for listed, numbers in reversed(sections):
        every = [np.arange(size)[:, None]] if listed.shape[1] == 1 else []
        grams, index = unique_rows(np.concatenate([above[:, :-1], above[:, 1:], listed, *every]))
        contexts, suffixes, own, _ = np.split(index, np.cumsum([len(above)] * 2 + [len(listed)]))
        if levels:
            levels[0] = levels[0]._replace(contexts=contexts, suffixes=suffixes)
        scores, backoffs = np.full(len(grams), np.nan), np.zeros(len(grams))
        scores[own], backoffs[own] = numbers.T
        nothing = np.zeros(len(grams), np.int32)
        levels.insert(0, Level(nothing, grams[:, -1], nothing, scores, backoffs))
        above = grams
    scores = levels[0].scores
    scores[np.isnan(scores)] = LOWEST * _LN10 if np.isnan(scores[UNKNOWN]) else scores[UNKNOWN]
    for below, level in zip(levels, levels[1:], strict=False):
        missing = np.isnan(level.scores)
        backed_off = below.backoffs[level.contexts] + below.scores[level.suffixes]
        level.scores[missing] = backed_off[missing]
    return levels
