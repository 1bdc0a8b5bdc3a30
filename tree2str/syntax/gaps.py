"""Attaching a fronted phrase to the word that lacks it.

In "what did you say that she bought", a parser nearly always makes "what" the object of "say".
This follows the clauses down from there and looks for a gap: a finite verb with no subject, a
preposition with no object, or a verb with no object. Where there is none, or the sentence has two
readings, the parser's arc stays. The labels are those of spaCy's English models.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tree2str.runtime.resources import shipped

#: The words of each class in a file such as grammars/gaps.en.txt.
WordClasses = Mapping[str, Collection[str]]

_WH_TAGS = {"WP", "WP$", "WDT", "WRB"}
_FINITE_TAGS = {"VBD", "VBZ", "VBP", "MD"}
_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
_OBJECTS = {"dobj", "dative", "attr", "acomp", "oprd"}
_CLAUSES = {"ccomp", "xcomp"}
#: A wh-word with one of these relations takes its head along: how many books.
_INSIDE_PHRASE = {"det", "poss", "amod", "advmod"}
#: What parsers call a fronted noun phrase.
_NOUN_PHRASES = _OBJECTS | {"nsubj", "nsubjpass", "dep", "npadvmod"}
_PAUSES = {",", ":", "``", "''", "-LRB-", "."}


class Gap(NamedTuple):
    head: int
    relation: str


def word_classes(language: str, relations: Collection[str]) -> WordClasses | None:
    """For a parser of this language that gives these relations, or None if there are none."""
    path = shipped("grammars", f"gaps.{language}.txt")
    if not path.is_file() or not {"dobj", "pobj", *_CLAUSES} <= set(relations):
        return None
    classes = defaultdict(set)
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, *words = line.split()
            classes[name].update(words)
    return dict(classes)


def fill_gaps(
    words: Sequence[str],
    tags: Sequence[str],
    heads: Sequence[int],
    relations: Sequence[str],
    classes: WordClasses,
) -> tuple[list[int], list[str]]:
    """The heads and relations, with each fronted phrase at its gap. `tags` are the Penn tags."""
    parse = _Parse(words, tags, list(heads), list(relations), classes)
    for word, tag in enumerate(tags):
        if tag in _WH_TAGS:
            parse.attach(word)
    return parse.heads, parse.relations


class _Parse(NamedTuple):
    words: Sequence[str]
    tags: Sequence[str]
    heads: list[int]
    relations: list[str]
    classes: WordClasses

    def attach(self, wh_word: int) -> None:
        """Move the phrase that this word opens to its gap, if that is clear."""
        phrase = self._phrase(wh_word)
        chain = self._chain(phrase)
        if len(chain) < 2:
            return
        gap = None
        if self.relations[phrase] in ("advmod", "prep"):
            gap = self._adverb_gap(phrase, chain)
        elif self.relations[phrase] in _NOUN_PHRASES and self.tags[phrase] != "WRB":
            gap = self._noun_gap(phrase, chain)
        if gap is None:
            return
        if gap.head == self.heads[phrase] and not self._is_second_subject(phrase):
            return
        if gap.relation == "pobj":
            self.relations[gap.head] = "prep"
        if gap.relation == "dobj":
            for receiver in self._dependents(gap.head, {"dobj"}, but=phrase):
                self.relations[receiver] = "dative"
        self.heads[phrase], self.relations[phrase] = gap

    def _phrase(self, word: int) -> int:
        """The head of the phrase that a wh-word is in."""
        while (head := self.heads[word]) >= 0 and not self._is_verb(head):
            inside = self.relations[word] in _INSIDE_PHRASE and head > word
            if not inside and not (self.relations[word] == "pobj" and head < word):
                break
            word = head
        return word

    def _chain(self, phrase: int) -> list[int]:
        """The verb whose clause the phrase opens, and each clause that completes the one before.

        It is empty unless the phrase stands before that verb's subject and hangs from the chain.
        """
        top = self.heads[phrase]
        if top < phrase:
            return []
        while self.relations[top] in _CLAUSES and phrase < self.heads[top] < top:
            top = self.heads[top]
        question = self._is_inverted(top, phrase)
        # Only a question opens a main clause. "What she said was true" has been misparsed.
        if not question and (self.heads[top] < 0 or not self._precedes_subject(phrase, top)):
            return []
        chain = [top]
        while (clause := self._complement(chain[-1], question)) is not None:
            chain.append(clause)
        return chain if self.heads[phrase] in chain else []

    def _complement(self, verb: int, question: bool) -> int | None:
        """The clause that follows a verb and completes it, if a phrase can have come out of it."""
        adjectives = self._dependents(verb, {"acomp"})  # what are you sure that she saw
        if self._is(verb, "IDIOM") or (self._is(verb, "COPULA") and not adjectives):
            return None
        governors = [verb, *adjectives]
        clauses = [c for g in governors for c in self._dependents(g, _CLAUSES) if c > g]
        if len(clauses) != 1 or not self._is_verb(clause := clauses[0]):
            return None
        marks = self._dependents(clause, {"mark"})
        if not all(self._is(mark, "CONJUNCTION") for mark in marks):
            return None
        if (_PAUSES | _WH_TAGS).intersection(self.tags[verb + 1 : clause]):
            return None
        # Outside questions, what a parser calls a complement is often the next clause.
        certain = question or self._is_infinitive(clause) or self._is(verb, "REPORTS", "OPINES")
        return clause if certain else None

    def _adverb_gap(self, phrase: int, chain: list[int]) -> Gap | None:
        """An adverb leaves no trace, so the verbs above it must be unlikely to be its own."""
        last = self.heads[phrase]
        if not self._is_inverted(chain[0], phrase) or last != chain[0]:
            return None
        for verb, clause in zip(chain, chain[1:], strict=False):
            placed = self._is(phrase, "PLACE") and self._is(verb, "STATES")
            if not (placed or self._is(verb, "OPINES")) or not self._dependents(clause, _SUBJECTS):
                break
            # "Why do you think that she left" may ask for the grounds of the thought.
            if self._is(phrase, "REASON") and self._dependents(clause, {"mark"}):
                break
            last = clause
        return Gap(last, self.relations[phrase])

    def _noun_gap(self, phrase: int, chain: list[int]) -> Gap | None:
        for verb, clause in zip(chain, chain[1:], strict=False):
            if self._may_be_object(phrase, verb, clause):
                return Gap(verb, "dobj") if self.heads[phrase] < verb else None
            if self._lacks_subject(clause, verb, phrase):
                # "I know what he said was wrong" may be about what he said.
                said = self._is(phrase, "THING") and not self._is(verb, "OPINES")
                if said and not self._is_inverted(chain[0], phrase):
                    return None
                return Gap(clause, "nsubjpass" if self._is_passive(clause) else "nsubj")
            # It is the verb's own in "who do I hear singing", but not in "what do I like doing".
            bare = not self._is_infinitive(clause) and not self._dependents(clause, _SUBJECTS)
            if bare and not (self._is(phrase, "THING") and self.tags[clause] == "VBG"):
                return None
        last = chain[-1]
        if (preposition := self._stranded(last)) is not None:
            return Gap(preposition, "pobj")
        objects = self._dependents(last, _OBJECTS, but=phrase)
        if self._is(last, "COPULA"):
            return None if objects else Gap(last, "attr")
        if self._is(last, "GIVES"):
            has_receiver = "TO" in self.tags[last:] or len(objects) > 1
            return None if objects and has_receiver else Gap(last, "dobj")
        return None if objects or self._is_passive(last) else Gap(last, "dobj")

    def _may_be_object(self, phrase: int, verb: int, clause: int) -> bool:
        """Whether the verb may have the phrase as its own object, as well as the clause."""
        if self._dependents(verb, _OBJECTS, but=phrase) or self._is_passive(verb):
            return False
        thing = self._is(phrase, "THING")
        if self._is_infinitive(clause) and not self._dependents(clause, _SUBJECTS, but=phrase):
            return not (self._is(verb, "ATTEMPTS") or (thing and self._is(verb, "WANTS")))
        return self._is(verb, "ADDRESSES") and not thing and not self._is_infinitive(clause)

    def _lacks_subject(self, clause: int, verb: int, phrase: int) -> bool:
        if self._is_infinitive(clause) or self._dependents(clause, _SUBJECTS, but=phrase):
            return False
        verbs = [clause, *self._dependents(clause, {"aux", "auxpass"})]
        if any(self.tags[word] in _FINITE_TAGS for word in verbs):
            return True
        # With no subject before it, a past tense is often tagged as a participle or a stem.
        return self.tags[clause] != "VBG" and self._is(verb, "OPINES", "STATES")

    def _stranded(self, verb: int) -> int | None:
        """A preposition with no object after the verb, or after its object or adjective."""
        for governor in (verb, *self._dependents(verb, _OBJECTS)):
            for word in self._dependents(governor, {"prep", "agent", "dative", "advmod"}):
                tagged = self.tags[word] == "IN" or self._is(word, "PREPOSITION")
                if word > verb and tagged and word not in self.heads:
                    return word
        return None

    def _dependents(self, head: int, relations: Collection[str], but: int = -1) -> list[int]:
        return [
            word
            for word, own in enumerate(self.heads)
            if own == head and self.relations[word] in relations and word != but
        ]

    def _is(self, word: int, *classes: str) -> bool:
        return any(self.words[word].lower() in self.classes[name] for name in classes)

    def _is_verb(self, word: int) -> bool:
        return self.tags[word].startswith("VB") or self.tags[word] == "MD"

    def _is_infinitive(self, verb: int) -> bool:
        return any(self.tags[word] == "TO" for word in self._dependents(verb, {"aux"}))

    def _is_passive(self, verb: int) -> bool:
        return bool(self._dependents(verb, {"auxpass"}))

    def _precedes_subject(self, word: int, verb: int) -> bool:
        return any(word < subject < verb for subject in self._dependents(verb, _SUBJECTS))

    def _is_second_subject(self, phrase: int) -> bool:
        called_subject = self.relations[phrase] in _SUBJECTS
        return called_subject and self._precedes_subject(phrase, self.heads[phrase])

    def _is_inverted(self, verb: int, phrase: int) -> bool:
        """Whether the verb or an auxiliary lies between the phrase and the subject: a question."""
        return any(
            phrase < word < subject
            for word in (verb, *self._dependents(verb, {"aux", "auxpass"}))
            for subject in self._dependents(verb, _SUBJECTS, but=phrase)
        )
