"""Dividing target text into words, joining it again, and noticing when that was not done."""

import os
import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from tree2str.formats.lines import tokens
from tree2str.runtime.errors import InputError
from tree2str.runtime.extras import require_extra

#: In place of a language: the text is to be taken as it is.
NONE = "none"

_HAN_OR_KANA = "\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = re.compile(f"[{_HAN_OR_KANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_WIDE = f"{_HAN_OR_KANA}\u3000-\u303f\uff00-\uffef"
_CLOSERS = "\"'’”»」』)]"
#: Addresses and numbers, which decoding copies whole.
_PROTECTED = re.compile(
    r"((?:https?://|www\.)[!-~]*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w.-])\d+(?:[.,]\d+)+\b)",
    re.ASCII,
)


def _is_stop(letter: str) -> bool:
    """A bar is often typed for the danda."""
    return bool(letter) and (letter == "|" or unicodedata.category(letter) == "Po")


def untokenized(sentences: Sequence[Sequence[str]]) -> str:
    """The evidence that most sentences have not been divided into words, or else nothing."""
    sample = [words for words in sentences[:: max(1, len(sentences) // 2000)] if words]
    runs = [w for words in sample for w in words if len(w) > 7 and _UNSPACED.search(w)]
    if sum(map(len, runs)) > sum(len(word) for words in sample for word in words) / 2:
        return f"no spaces between words, as in {runs[0][:20]!r}"
    stopped = [words[-1] for words in sample if any(map(_is_stop, words[-1][-3:]))]
    glued = [w for w in stopped if _is_stop(w.rstrip(_CLOSERS)[-1:]) and any(map(str.isalpha, w))]
    if len(glued) > max(len(stopped) / 2, len(sample) / 5):
        return f"punctuation glued to words, as in {glued[0][-20:]!r}"
    return ""


def require_tokenized(
    sentences: Sequence[Sequence[str]], name: str, option: str = "--tokenize"
) -> None:
    if evidence := untokenized(sentences):
        raise InputError(
            f"{name} looks untokenised: it has {evidence}. Pass {option} with its language code "
            f"(hi, ja, ...), or {option} {NONE} to use it as it is"
        )


class Tokenizer:
    """MeCab for Japanese, characters for Chinese, and the Moses rules for spaced scripts."""

    def __init__(self, language: str) -> None:
        if not re.fullmatch(f"[a-z]{{2,3}}|{NONE}", language):
            raise InputError(f"--tokenize takes a language code such as hi or ja, not {language!r}")
        if language in ("th", "lo", "km", "my"):
            raise InputError(f"there is no word divider for {language!r}; divide the text first")
        self.language = language
        self._lock = threading.Lock()

    def split(self, parts: Sequence[str]) -> list[str]:
        """The words of a line, given as its blank-separated parts."""
        if self.language == NONE:
            return list(parts)
        words: list[str] = []
        with self._lock:
            for rank, piece in enumerate(_PROTECTED.split(" ".join(parts))):
                words += [piece] if rank % 2 else self._divide(piece)
        return words

    def join(self, words: Sequence[str]) -> str:
        if self.language == NONE:
            return " ".join(words)
        text = self._detokenizer.detokenize(list(words), unescape=False)
        if self.language in ("ja", "zh"):
            return re.sub(f" (?=[{_WIDE}])|(?<=[{_WIDE}]) ", "", text)
        return re.sub(" (?=[।॥؟۔،።፣։])", "", text)

    @cached_property
    def _detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self.language)

    @cached_property
    def _divide(self) -> Callable[[str], list[str]]:
        if self.language == "ja":
            # Left to itself, fugashi prefers a full UniDic, which divides words differently.
            folder = require_extra("unidic_lite", "ja").DICDIR
            options = f'-r "{os.path.join(folder, "mecabrc")}" -d "{folder}"'
            tagger = require_extra("fugashi", "ja").GenericTagger(options)
            return lambda line: [word.surface for word in tagger(line) if word.surface.strip()]
        if self.language == "zh":
            from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

            characters = TokenizerZh()
            return lambda line: tokens(characters(line))
        from sacremoses import MosesTokenizer

        moses = MosesTokenizer(self.language)
        return lambda line: _rejoined(moses.tokenize(line, escape=False), line)


def _rejoined(words: list[str], line: str) -> list[str]:
    """Undo the cuts that the Moses rules make inside a word, at joiners and combining marks."""

    def is_inner(letter: str) -> bool:
        return unicodedata.category(letter)[0] in "LM" or letter in "\u200c\u200d"

    joined: list[str] = []
    end = 0
    for word in words:
        start = line.find(word, end)
        if joined and start == end and is_inner(joined[-1][-1]) and is_inner(word[0]):
            joined[-1] += word
        else:
            joined.append(word)
        end = max(start, end) + len(word)
    return joined
