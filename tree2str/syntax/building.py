"""Trees from brackets and from head indexes, with the checks that every source of trees shares."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tree2str.runtime.errors import InputError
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

_ROOT_LABELS = {"", ROOT, "TOP", "S1"}
_MARKUP = {"-NONE-", "CODE", "SU"}
_BRACKETS = {name: bracket for bracket, name in BRACKET_NAMES.items()}
_BRACKET_NAME = re.compile("|".join(_BRACKETS), re.IGNORECASE)
_BARE_LABEL = re.compile(r"-[^-]+-|.[^-=]*|", re.DOTALL)


def from_brackets(tokens: Iterable[str]) -> Tree:
    """The tree that "(", ")", labels and words spell, without function tags, traces or markup."""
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
            if label in _MARKUP:
                del nodes[node_count:], words[word_count:]
            elif word is not None:
                sisters.append(len(nodes))
                nodes.append(Node(label, (), len(words)))
                words.append(unescape(word))
            elif label in _ROOT_LABELS and (not label or len(stack) < 2):
                sisters += children
            elif children:
                sisters.append(len(nodes))
                nodes.append(Node(label, tuple(children)))
            elif previous != ")":
                raise InputError(f"({previous}) needs both a tag and a word")
            word, closed = None, not stack
        elif previous == "(":
            stack[-1] = (_bare(token), *stack[-1][1:])
        elif word is None and previous != ")":
            word = token
        else:
            raise InputError(
                f"{word or token!r} is not in a bracket of its own, as in (TAG word); "
                "write brackets in words as -LRB- and -RRB-"
            )
        previous = token
    if stack:
        raise InputError(f"unbalanced brackets: {len(stack)} left open")
    if not words:
        return Tree()
    _check_size(len(words), len(nodes))
    return Tree((*nodes, Node(ROOT, tuple(top))), tuple(words))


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

    return from_brackets(spell()) if len(tree) else Tree()


def from_heads(
    words: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    relations: Sequence[str],
    fine_tags: Sequence[str] = (),
) -> Tree:
    """A dependency tree. heads[i] is the position of word i's head, or -1 for a root."""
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
        children = [node_of[dependent] for dependent in dependents[position]]
        rank = sum(dependent < position for dependent in dependents[position])
        children.insert(rank, len(nodes))
        nodes.append(Node(sys.intern(tags[position]), (), position))
        node_of[position] = len(nodes)
        nodes.append(Node(sys.intern(relations[position]), tuple(children), -1, rank))
    nodes.append(Node(ROOT, tuple(node_of[root] for root in dependents[-1]), -1, 0))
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


@lru_cache(maxsize=4096)
def _bare(label: str) -> str:
    """NP for NP-SBJ-1 or NP=2."""
    return sys.intern(_BARE_LABEL.findall(label)[0])


def unescape(word: str) -> str:
    """Real brackets for -LRB- and its kin."""
    if "-" in word:
        word = _BRACKET_NAME.sub(lambda name: _BRACKETS[name[0].upper()], word)
    return sys.intern(word)


def without_backslashes(word: str) -> str:
    """The Penn Treebank writes a backslash before each slash and star."""
    return word.replace("\\/", "/").replace("\\*", "*")
