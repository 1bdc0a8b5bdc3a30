"""Trees from brackets and from head indexes, with the checks that every source of trees shares."""

import re
import sys
import unicodedata
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tree2str.runtime.errors import InputError
from tree2str.syntax.dialects import MARKUP, one_word_a_leaf, tag_empty_elements
from tree2str.syntax.labels import category
from tree2str.syntax.tree import (
    BRACKET_NAMES,
    DEPENDENCY,
    MAX_NODES,
    MAX_WORDS,
    ROOT,
    TAGGED,
    TEXT,
    UNTAGGED,
    Node,
    Tree,
)

_ROOT_LABELS = {"", ROOT, "TOP", "S1", "VROOT"}
#: Transcripts of speech end each unit with (SU /) or the like. Elsewhere SU is a subject.
_UNIT_ENDS = {"/", "-/", "/-", "//"}
_BRACKETS = {name: bracket for bracket, name in BRACKET_NAMES.items()}
_BRACKET_NAME = re.compile("|".join(_BRACKETS), re.IGNORECASE)
#: Round brackets as the German and Spanish treebanks write them.
_OTHER_BRACKETS = {"*LRB*": "(", "*RRB*": ")", "=LRB=": "(", "=RRB=": ")"}


class _CrowdedLeafError(InputError):
    """A word shares its bracket with another word, or with a phrase."""


def from_brackets(tokens: list[str]) -> Tree:
    """The tree that "(", ")", labels and words spell, without function tags, traces or markup."""
    tokens = tag_empty_elements(tokens)
    try:
        return _build(tokens)
    except _CrowdedLeafError:
        return _build(one_word_a_leaf(tokens))


def _build(tokens: list[str]) -> Tree:
    nodes: list[Node] = []
    words: list[str] = []
    # Each open bracket: its label, its children, and how many nodes and words came before it.
    stack: list[tuple[str, list[int], int, int]] = []
    top: list[int] = []
    word, previous, closed = None, "", False
    for token in tokens:
        if closed:
            what = "one ')' too many" if token == ")" else f"{token!r} after the end of the tree"
            raise InputError(f"unbalanced brackets: {what}")
        if token == "(" and word is None:
            stack.append(("", [], len(nodes), len(words)))
        elif not stack:
            raise InputError(f"a tree must open with '(', not {token!r}")
        elif token == ")":
            label, children, node_count, word_count = stack.pop()
            sisters = stack[-1][1] if stack else top
            if label in MARKUP or (label == "SU" and word in _UNIT_ENDS):
                del nodes[node_count:], words[word_count:]
            elif word is not None:
                sisters.append(len(nodes))
                nodes.append(Node(label, (), len(words)))
                words.append(_leaf_word(word))
            elif label in _ROOT_LABELS and (not label or len(stack) < 2):
                sisters += children
            elif children:
                sisters.append(len(nodes))
                nodes.append(Node(label, tuple(children)))
            elif previous != ")":
                raise InputError(f"({previous}) needs both a tag and a word")
            word, closed = None, not stack
        elif previous == "(":
            stack[-1] = (category(token), [], len(nodes), len(words))
        elif word is None and previous != ")":
            word = token
        else:
            raise _CrowdedLeafError(
                f"{word or token!r} is not in a bracket of its own, as in (TAG word). "
                "Every word needs a tag, and a bracket in a word is written -LRB- or -RRB-"
            )
        previous = token
    if stack:
        raise InputError(f"unbalanced brackets: {len(stack)} left open")
    if not words:
        return Tree()
    _check_size(len(words), len(nodes))
    return Tree((*nodes, Node(ROOT, tuple(top))), tuple(words))


def _leaf_word(token: str) -> str:
    if token.isalnum():
        return _shared(token)
    return _OTHER_BRACKETS.get(token) or unescape(without_backslashes(token))


def from_nltk(tree: Any) -> Tree:
    """The tree that a file holding this nltk.Tree would give."""

    def spell() -> Iterator[str]:
        stack = [tree]
        while stack:
            item = stack.pop()
            if item is None:
                yield ")"
            elif isinstance(item, str):
                yield BRACKET_NAMES.get(item) or unicodedata.normalize("NFC", item)
            elif hasattr(item, "label"):
                label = str(item.label())
                yield from ("(", BRACKET_NAMES.get(label, label))
                stack += [None, *reversed(item)]
            else:
                raise InputError(f"the leaves of an nltk.Tree must be strings, not {item!r}")

    return from_brackets(list(spell())) if len(tree) else Tree()


def from_heads(
    words: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    relations: Sequence[str],
    fine_tags: Sequence[str] = (),
) -> Tree:
    """A marked dependency tree. heads[i] is the position of word i's head, or -1 for a root."""
    if not words:
        return Tree(kind=DEPENDENCY)
    _check_size(len(words), 2 * len(words))
    dependents: list[list[int]] = [[] for _ in range(len(words) + 1)]  # the last holds the roots
    for position, head in enumerate(heads):
        if not -1 <= head < len(words):
            raise InputError(
                f"the head of {words[position]!r} is {head + 1}, "
                f"but the sentence has {len(words)} words"
            )
        dependents[head].append(position)
    downwards = list(dependents[-1])
    for position in downwards:
        downwards += dependents[position]
    if len(downwards) < len(words):
        stranded = [words[i] for i in sorted(set(range(len(words))) - set(downwards))]
        raise InputError(f"a cycle of heads keeps {' '.join(stranded[:10])!r} from the root")
    nodes: list[Node] = []
    node_of: dict[int, int] = {}
    for position in reversed(downwards):
        leaf, rank = len(nodes), bisect(dependents[position], position)
        children = list(map(node_of.__getitem__, dependents[position]))
        children.insert(rank, leaf)
        node_of[position] = leaf + 1
        nodes.append(Node(sys.intern(tags[position]), (), position, -1, leaf))
        nodes.append(Node(sys.intern(relations[position]), tuple(children), -1, rank, leaf + 1))
    nodes.append(Node(ROOT, tuple(node_of[root] for root in dependents[-1]), -1, 0, len(nodes)))
    fine = tuple(map(sys.intern, fine_tags or tags))
    return Tree(tuple(nodes), tuple(map(unescape, words)), DEPENDENCY, fine)


def from_words(words: Sequence[str], tags: Sequence[str] = ()) -> Tree:
    """A sentence that is not parsed."""
    _check_size(len(words), 0)
    return flat_tree(list(map(unescape, words)), tags)


def flat_tree(words: Sequence[str], tags: Sequence[str] = ()) -> Tree:
    """ROOT over the words as they are, however many."""
    if not words:
        return Tree()
    leaves = [Node(tag, (), n, -1, n) for n, tag in enumerate(tags or [UNTAGGED] * len(words))]
    root = Node(ROOT, tuple(range(len(words))), -1, 0, len(words))
    return Tree((*leaves, root), tuple(words), TAGGED if tags else TEXT)


def _check_size(words: int, nodes: int) -> None:
    if words > MAX_WORDS:
        raise InputError(f"the sentence has {words} words; the limit is {MAX_WORDS}. Split it")
    if nodes > MAX_NODES:
        raise InputError(f"the tree has {nodes} nodes; the limit is {MAX_NODES}")


def unescape(word: str) -> str:
    """Real brackets for -LRB- and its kin."""
    if "-" in word:
        word = _BRACKET_NAME.sub(lambda name: _BRACKETS[name[0].upper()], word)
    return _shared(word)


@lru_cache(1 << 12)
def _shared(word: str) -> str:
    """One copy of a common word for all its trees. Python 3.12 never frees what it interns."""
    return word


def without_backslashes(word: str) -> str:
    """The Penn Treebank writes a backslash before each slash and star."""
    return word.replace("\\/", "/").replace("\\*", "*")
