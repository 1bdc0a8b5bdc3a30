"""The one tokeniser: it divides running text into words, and joins words as its corpus did."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.text.casing import Caser, CaseRules, case_of_vocabulary, is_code, learn_case
from tree2str.text.compounds import CompoundRules, Splitter
from tree2str.text.enclosures import usual_quotes
from tree2str.text.languages import CHINESE, JAPANESE, NONE
from tree2str.text.spacing import (
    PAUSE,
    Spacing,
    Written,
    bare_apostrophe_rules,
    is_wide,
    pauses,
    running_text,
)
from tree2str.text.typography import APOSTROPHES, SPACES, ZERO_WIDTH_SPACE
from tree2str.text.unspaced import learn_pieces
from tree2str.text.words import (
    WordDivider,
    WordRules,
    key_of,
    learn_word_rules,
    rules_of_vocabulary,
)

#: All but case is learned from at most about this many lines, spread over the corpus.
SAMPLE_LINES = 20_000

_CHUNK = re.compile(f"(?<![ \t\n{SPACES}])([ \t\n{SPACES}]*)([^ \t\n{SPACES}]+)")
_TOKEN = re.compile(r"(?<![ \t\n])([ \t\n]*)([^ \t\n]+)")
_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
_STOP = re.compile(r"( ?)[.,。，、।،](?= |$)")


class Orthography(NamedTuple):
    """How a corpus is written. With nothing learned, every mark is a word."""

    words: WordRules = WordRules()
    spacing: dict[str, str] = {}
    case: CaseRules = CaseRules()
    pieces: bytes = b""  # a SentencePiece model, for Thai, Lao, Khmer and Burmese
    pauses: bool = False  # whether a space between two such pieces is a word
    quotes: str = ""  # the usual marks before and after a quotation
    compounds: CompoundRules = CompoundRules()

    @classmethod
    def of_vocabulary(cls, vocabulary: Sequence[str]) -> "Orthography":
        """For a corpus that something else divided into these words."""
        words = rules_of_vocabulary(vocabulary)
        spacing = {} if "'" in words.inner else bare_apostrophe_rules()
        return cls(words, spacing, case_of_vocabulary(vocabulary))

    def to_array(self) -> Array:
        """A line of JSON, and then the pieces."""
        rules = {
            "words": self.words._asdict(),
            "spacing": self.spacing,
            "case": self.case._asdict(),
            "pauses": self.pauses,
            "quotes": self.quotes,
            "compounds": self.compounds._asdict(),
        }
        text = json.dumps(rules, ensure_ascii=False).encode(errors="backslashreplace")
        return np.frombuffer(text + b"\n" + self.pieces, np.uint8)

    @classmethod
    def from_array(cls, array: Array) -> "Orthography":
        text, _, pieces = array.tobytes().partition(b"\n")
        rules = json.loads(text)
        return cls(
            WordRules(**rules["words"]),
            rules["spacing"],
            CaseRules(**rules["case"]),
            pieces,
            rules["pauses"],
            rules.get("quotes", ""),
            CompoundRules(**rules.get("compounds", {})),
        )


class Token(str):
    """A word as a model spells it, which remembers how its line had it."""

    position: int
    written: str  # with the space before it, and at the line's end the space after it


class Tokenizer:
    def __init__(self, language: str, load: Callable[[], Orthography] = Orthography) -> None:
        """`language` is from `language_code`. `load` is called when it is first needed."""
        self.language, self._load = language, load

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.language, partial(Orthography, *self.orthography))

    @classmethod
    def learned(cls, language: str, lines: Sequence[Sequence[str]]) -> "Tokenizer":
        """From a corpus, each line given as its blank-separated parts. See also `with_case`."""
        sample = [" ".join(parts) for parts in lines[:: len(lines) // SAMPLE_LINES + 1]]
        chunks = [[chunk for _, chunk in _CHUNK.findall(line)] for line in sample]
        pieces = learn_pieces(sample)
        if _has_free_stops(sample):  # It was tokenised already, and shows nothing of spacing.
            vocabulary = list(dict.fromkeys(chunk for line in chunks for chunk in line))
            return cls._of(language, Orthography.of_vocabulary(vocabulary)._replace(pieces=pieces))
        first = cls._of(language, Orthography(learn_word_rules(chunks), pieces=pieces))
        divided = list(map(first._words_and_gaps, sample))
        spaced = [flag for line in divided for flag in pauses(*line).values()] if pieces else []
        # If spaces are few, they part phrases and not words.
        paused = 0 < sum(spaced) < len(spaced) / 3
        if paused:
            for words, gaps in divided:
                for at in pauses(words, gaps):
                    gaps[at] = gaps[at] if gaps[at] == ZERO_WIDTH_SPACE else ""
        spacing = first._spacing.learned(divided)
        quotes = usual_quotes([words for words, _ in divided])
        learned = first.orthography._replace(spacing=spacing, pauses=paused, quotes=quotes)
        return cls._of(language, learned)

    def with_case(self, lines: Sequence[Sequence[str]], sources: Iterable[str]) -> "Tokenizer":
        """A copy that knows the true case of the words of these divided lines."""
        return self._of(self.language, self.orthography._replace(case=learn_case(lines, sources)))

    def with_compounds(self, rules: CompoundRules) -> "Tokenizer":
        return self._of(self.language, self.orthography._replace(compounds=rules))

    @classmethod
    def _of(cls, language: str, orthography: Orthography) -> "Tokenizer":
        return cls(language, lambda: orthography)

    @cached_property
    def orthography(self) -> Orthography:
        return self._load()

    @cached_property
    def caser(self) -> Caser:
        return Caser(self.orthography.case)

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self.orthography.compounds, self.orthography.case.forms)

    def as_learned(self, words: Sequence[str]) -> list[str]:
        """A divided line as the tables have it: in true case, and each compound as its parts."""
        return self._splitter.split(self.caser.true_case(words))

    def split(self, parts: Sequence[str]) -> list[str]:
        """The words of a line or a term, given as its blank-separated parts. Case is kept."""
        if self.language == NONE:
            return list(parts)
        return list(map(self.respelt, self._words_and_gaps(" ".join(parts))[0]))

    def split_term(self, parts: Sequence[str]) -> list[str]:
        """Like `split`, but a part stays one word if its pieces would not be written as it is.

        So `C++` and `.NET` get no spaces, and no capital follows a stop of `Dr. med.`.
        """
        abbreviated = any(part.endswith(".") for part in parts[:-1])

        def is_fragile(part: str) -> bool:
            rewritten = running_text(self.spaced(self.split([part])))
            return (abbreviated and part.endswith(".")) or key_of(rewritten) != key_of(part)

        runs = ((fragile, list(run)) for fragile, run in groupby(parts, is_fragile))
        return [word for fragile, run in runs for word in (run if fragile else self.split(run))]

    def respelt(self, word: str) -> str:
        """With the corpus's own apostrophe. One that stands alone may be a quotation mark."""
        apostrophe = self.orthography.words.apostrophe
        if not apostrophe or not _APOSTROPHE.search(word):
            return word
        is_word = any(map(str.isalpha, _APOSTROPHE.sub("", word))) and not is_code(word)
        return _APOSTROPHE.sub(apostrophe, word) if is_word else word

    def tokenize(self, line: str) -> list[Token]:
        """A line divided as training would divide it, and in true case. Compounds stay whole."""
        written, gaps = self._words_and_gaps(line)
        words = [unicodedata.normalize("NFC", word) for word in written]
        if self.language != NONE:
            words = self.caser.true_case(list(map(self.respelt, words)))
        found = list(map(Token, words))
        for at, token in enumerate(found):
            is_pause = token == PAUSE and self.orthography.pauses  # Its space is the next word's.
            token.position, token.written = at, "" if is_pause else gaps[at] + written[at]
        if found:
            found[-1].written += line[sum(len(token.written) for token in found) :]
        return found

    def detokenize(self, words: Sequence[str]) -> str:
        """Running text. Tokens that are still in their line's order are written as they were."""
        kept = [
            w.written for at, w in enumerate(words) if isinstance(w, Token) and w.position == at
        ]
        if len(kept) == len(words):
            return "".join(kept)
        if self.orthography.case.capitalises:
            words = self.caser.with_capitals(words)
        return running_text(self.spaced(words))

    def spaced(self, words: Sequence[str]) -> list[Written]:
        """Each word as running text has it, with what stands before it."""
        return self._spacing.spaced(words)

    def space_between(self, last: str, first: str) -> str:
        """What parts a sentence that ends in one word from the next, which starts with another."""
        if self.language in (CHINESE, JAPANESE) or is_wide(last[-1:]) or is_wide(first[:1]):
            return ""
        return " "

    @cached_property
    def _divider(self) -> WordDivider:
        return WordDivider(self.language, self.orthography.words, self.orthography.pieces)

    @cached_property
    def _spacing(self) -> Spacing:
        return Spacing(self.orthography.spacing, self.orthography.words.clitics)

    def _words_and_gaps(self, line: str) -> tuple[list[str], list[str]]:
        """The words as they are written, and what stands before each."""
        if self.language == NONE:
            found = _TOKEN.findall(line)
            return [word for _, word in found], [gap for gap, _ in found]
        words: list[str] = []
        gaps: list[str] = []
        chunks = _CHUNK.findall(line)
        for rank, (gap, chunk) in enumerate(chunks, 1):
            divided = self._divider.divide(chunk, ends_line=rank == len(chunks))
            words += divided
            gaps += [gap, *[""] * (len(divided) - 1)]
        if self.orthography.pauses:
            for at, spaced in reversed(pauses(words, gaps).items()):
                if spaced:
                    words.insert(at, PAUSE)
                    gaps.insert(at, "")
        return words, gaps


def _has_free_stops(lines: Iterable[str]) -> bool:
    """Whether nearly all full stops and commas have a space before them."""
    spaces = [space for line in lines for space in _STOP.findall(line)]
    return spaces.count(" ") > 0.9 * len(spaces)
