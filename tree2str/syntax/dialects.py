"""Treebanks whose leaves are not a plain (TAG word), respelt as the Penn Treebank would have them.

Each function takes and gives the tokens of one tree: brackets, labels and words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from tree2str.runtime.errors import InputError
from tree2str.syntax.labels import category

EMPTY_TAG = "-NONE-"
#: Brackets with these labels hold no words of the sentence.
MARKUP = frozenset({EMPTY_TAG, EMPTY_TAG.lower(), "CODE", "METADATA"})

#: A tree with none of these tokens is not of the CorpusSearch family, and has no untagged gap.
_SIGNS = frozenset({"ID", "IP-MAT", "IP-SUB", "IP-IMP", "CP-QUE", "*pro*", "*0*"})
_CORPUS_SEARCH_CLAUSES = ("IP-MAT", "IP-SUB", "IP-IMP", "CP-QUE")
#: *pro*, *T*-1, *ICH*-2, and a particle that is understood, such as *を*.
_STARRED = re.compile(r"\*[^*]+\*(-[0-9]+)?|\*-[0-9]+")
#: Under these tags, a lone 0 or * is a word.
_LITERAL_TAGS = ("NUM", "CD", "SYM", "PU", "FW", "LS", ".", ",")
_FORM_AND_LEMMA = re.compile(r"(.+?)-(.+)")
_MORPHEME = re.compile(r"\+?(.{1,99}?)/([A-Z]{1,4})(?:$|(?=\+))")
_HANGUL = re.compile("[\u3131-\u318e\uac00-\ud7a3]")
_PHRASES = frozenset({"S", "SBAR", "NP", "VP", "PP", "AP", "ADJP", "ADVP", "ROOT", "TOP"})
#: A form and a lemma that open with this many of the same letters are not two syllables of a word.
_STEM = 3


class _Leaf(NamedTuple):
    """A bracket that holds no other."""

    start: int  # the index of its opening bracket among the tokens
    label: str
    words: Sequence[str]

    @property
    def end(self) -> int:
        return self.start + len(self.words) + 3


def tag_empty_elements(tokens: list[str]) -> list[str]:
    """In CorpusSearch's treebanks, `(NP-SBJ *pro*)` and `(C 0)` are gaps, and the ID is no word."""
    if _SIGNS.isdisjoint(tokens):
        return tokens
    leaves = list(_leaves(tokens))
    names = {leaf.start for leaf in leaves if leaf.label == "ID" and _is_outermost(tokens, leaf)}
    corpus_search = bool(names) or any(t.startswith(_CORPUS_SEARCH_CLAUSES) for t in tokens)

    def is_empty(leaf: _Leaf) -> bool:
        word = leaf.words[0]
        if leaf.start in names or leaf.label in MARKUP:
            return True
        if not corpus_search:
            return word in ("*pro*", "*0*")
        if word in ("0", "*"):
            return not leaf.label.startswith(_LITERAL_TAGS)
        return bool(_STARRED.fullmatch(word))

    # The Icelandic treebank and its kin write every word as form-lemma.
    pairs = [_FORM_AND_LEMMA.fullmatch(leaf.words[0]) for leaf in leaves if not is_empty(leaf)]
    lemmatised = corpus_search and len(pairs) > 1 and all(pairs)

    def respell(leaf: _Leaf) -> list[str]:
        if is_empty(leaf):
            return ["(", EMPTY_TAG, "*", ")"]
        if lemmatised and (pair := _FORM_AND_LEMMA.fullmatch(leaf.words[0])):
            return ["(", leaf.label, pair[1], ")"]
        return tokens[leaf.start : leaf.end]

    return _replace(tokens, leaves, respell)


def split_morphemes(tokens: list[str]) -> list[str]:
    """The Korean treebanks write `(NP_SBJ 새/NNG + 가/JKS)`. Each morpheme becomes a leaf."""
    leaves = list(_leaves(tokens))
    texts = ["".join(leaf.words) for leaf in leaves]
    overt = [text for text in texts if not _STARRED.fullmatch(text)]
    if not any(map(_HANGUL.search, overt)) or any(_MORPHEME.sub("", text) for text in overt):
        return tokens

    def respell(leaf: _Leaf) -> list[str]:
        morphemes = _MORPHEME.findall("".join(leaf.words)) or [("*", EMPTY_TAG)]
        inner = (token for form, tag in morphemes for token in ("(", tag, form, ")"))
        return ["(", leaf.label, *inner, ")"]

    return _replace(tokens, leaves, respell)


def one_word_a_leaf(tokens: list[str]) -> list[str]:
    """For leaves of several tokens: `(tag form lemma)` throughout, or words that hold spaces."""
    markup = [leaf for leaf in _leaves(tokens) if leaf.label in MARKUP]
    tokens = _replace(tokens, markup, lambda _: ["(", EMPTY_TAG, "*", ")"])
    leaves = [leaf for leaf in _leaves(tokens) if leaf.label not in MARKUP]
    long = [leaf for leaf in leaves if len(leaf.words) > 1]
    for leaf in long:
        if category(leaf.label) in _PHRASES:
            raise InputError(
                f"the words of ({leaf.label} {' '.join(leaf.words[:5])}) have no tags; "
                "each needs a bracket of its own, as in (TAG word)"
            )
    if not long or any(len(leaf.words) != 2 for leaf in leaves):
        return _replace(tokens, long, lambda leaf: ["(", leaf.label, " ".join(leaf.words), ")"])
    if not any(_is_lemma_of(*leaf.words) for leaf in long):
        raise InputError(
            f"({long[0].label} {' '.join(long[0].words)}) may be a word and its lemma, or a word "
            "with a space. Remove the lemmas, or join such words with _"
        )
    return _replace(tokens, long, lambda leaf: ["(", leaf.label, leaf.words[0], ")"])


def _is_lemma_of(form: str, lemma: str) -> bool:
    both = form.lower(), lemma.lower()
    return both[0] == both[1] or len(commonprefix(both)) >= _STEM


def _leaves(tokens: Sequence[str]) -> Iterator[_Leaf]:
    start = None
    for index, token in enumerate(tokens):
        if token == "(":
            start = index
        elif token == ")":
            if start is not None and index - start > 2:
                yield _Leaf(start, tokens[start + 1], tokens[start + 2 : index])
            start = None


def _is_outermost(tokens: list[str], leaf: _Leaf) -> bool:
    """Whether a leaf stands beside the sentence, in the bracket that wraps both."""
    before = tokens[: leaf.start]
    wrapped = tokens[1] in ("(", "", "ROOT", "TOP")
    return wrapped and before.count("(") - before.count(")") == 1


def _replace(
    tokens: list[str], leaves: Sequence[_Leaf], respell: Callable[[_Leaf], list[str]]
) -> list[str]:
    result: list[str] = []
    end = 0
    for leaf in leaves:
        result += tokens[end : leaf.start] + respell(leaf)
        end = leaf.end
    return result + tokens[end:]
