"""spaCy's attribute ruler, at a tenth of its cost.

In its English models, rules give each word its coarse tag, and every rule is tried at every word.
Nearly all of them look at one word alone, so their verdict on such a word can be remembered.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from itertools import takewhile
from typing import Any

#: One of `AttributeRuler.patterns`.
Rule = dict[str, Any]

_NAME = "attribute_ruler"
#: Trees have no use for these.
_UNUSED = {"LEMMA", "MORPH"}


class TagRules:
    """Takes the ruler out of a pipeline that ends with it, and stands in for it."""

    def __init__(self, nlp: Any) -> None:
        self._spacy, self._vocab = import_module("spacy"), nlp.vocab
        rules: list[Rule] = []
        if nlp.pipe_names[-1] == _NAME:  # So no later component reads what it sets.
            _, ruler = nlp.remove_pipe(_NAME)
            rules = [rule for rule in ruler.patterns if set(rule["attrs"]) - _UNUSED]
        # A ruler finds all its matches before it sets anything. Two in a row would not.
        is_divisible = not any("POS" in token for token in _tokens(rules))
        simple = list(takewhile(_is_simple, rules)) if is_divisible else []
        self._simple, self._rest = self._ruler(simple), self._ruler(rules[len(simple) :])
        self._named = {word for token in _tokens(simple) for word in _named_words(token)}
        self._coarse_tag = cache(self._find_coarse_tag)

    def apply(self, doc: Any) -> Any:
        """The parsed document, with what the rules set."""
        if self._simple:
            for token in doc:
                word = token.lower_ if token.lower_ in self._named else None
                token.pos = self._coarse_tag(word, token.tag_, token.dep_) or token.pos
        return self._rest(doc) if self._rest else doc

    def _find_coarse_tag(self, word: str | None, tag: str, relation: str) -> int:
        """0 if no simple rule gives one. A word that none names is None."""
        doc = self._spacy.tokens.Doc(self._vocab, [word or " "])
        doc[0].tag_, doc[0].dep_ = tag, relation
        return self._simple(doc)[0].pos

    def _ruler(self, rules: list[Rule]) -> Any:
        if not rules:
            return None
        ruler = self._spacy.pipeline.AttributeRuler(self._vocab)
        ruler.add_patterns(rules)
        return ruler


def _tokens(rules: Iterable[Rule]) -> list[dict[str, Any]]:
    """What the rules' patterns ask of each of their words."""
    return [
        {str(name).upper(): value for name, value in token.items()}
        for rule in rules
        for pattern in rule["patterns"]
        for token in pattern
    ]


def _is_simple(rule: Rule) -> bool:
    """Whether it gives a coarse tag to one word, by its tag, its relation and a list of words."""
    if set(rule["attrs"]) - _UNUSED != {"POS"} or any(len(own) != 1 for own in rule["patterns"]):
        return False
    return all(
        set(token) <= {"TAG", "DEP", "LOWER"} and ("LOWER" not in token or _named_words(token))
        for token in _tokens([rule])
    )


def _named_words(token: dict[str, Any]) -> list[str]:
    match token.get("LOWER"):
        case str(word):
            return [word]
        case {"IN": list(words), **others} if not others:
            return words
    return []
