"""Dividing the scripts that are written without spaces."""

import io
import os
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

from tree2str.runtime.extras import require_extra

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
#: The letters of Thai, Lao, Burmese and Khmer.
SOUTHEAST_ASIAN = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf"
    "\u1000-\u103f\u1050-\u108f\u1780-\u17d3\u17d7\u17dc\u17dd"
)
#: A piece is learned for about this many letters of text, within these limits.
LETTERS_A_PIECE, LEAST_PIECES, MOST_PIECES = 40, 500, 8000

_RUN = re.compile(f"[{SOUTHEAST_ASIAN}]{{1,500}}")
#: Vowels that are written before their consonant, and the signs that stack the next one.
_LEANS_RIGHT = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4\u1039\u17d2]")
#: Vowels that follow their consonant, though Unicode counts them as letters.
_LEANS_LEFT = "\u0e30\u0e32\u0e33\u0e45\u0eb0\u0eb2\u0eb3"

Divide = Callable[[str], list[str]]


def learn_pieces(lines: Iterable[str]) -> bytes:
    """A SentencePiece model of the lines' Southeast Asian text, or nothing if they have little."""
    runs = [run for line in lines for run in _RUN.findall(line)]
    letters = sum(map(len, runs))
    if letters < LETTERS_A_PIECE:
        return b""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(runs),
        model_writer=model,
        vocab_size=min(max(letters // LETTERS_A_PIECE, LEAST_PIECES), MOST_PIECES),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def by_pieces(model: bytes) -> Divide:
    """Into the model's pieces. With no model, into letters with their vowels and tones."""
    if not model:
        return _whole_letters
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return lambda run: _whole_letters(processor.encode(run, out_type=str))


def _whole_letters(pieces: Iterable[str]) -> list[str]:
    """Undo any cut between a letter and the signs that cannot stand without it."""
    joined: list[str] = []
    for piece in pieces:
        leans_left = unicodedata.category(piece[0])[0] == "M" or piece[0] in _LEANS_LEFT
        if joined and (leans_left or _LEANS_RIGHT.match(joined[-1][-1])):
            joined[-1] += piece
        else:
            joined.append(piece)
    return joined


@cache
def by_mecab() -> Divide:
    """Into the words of UniDic."""
    # Left to itself, fugashi prefers a full UniDic, which divides words differently.
    folder = require_extra("unidic_lite", "ja").DICDIR
    options = f'-r "{os.path.join(folder, "mecabrc")}" -d "{folder}"'
    tagger, lock = require_extra("fugashi", "ja").GenericTagger(options), threading.Lock()

    def divide(text: str) -> list[str]:
        with lock:
            return [word.surface for word in tagger(text)]

    return divide
