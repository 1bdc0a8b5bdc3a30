"""Learning how a corpus of running text is written, and then dividing all of training's text."""

from collections.abc import Iterable, Sequence
from typing import Any

from tree2str.corpus.bitext import RawBitext
from tree2str.corpus.clitics import CLITICS, Clitics
from tree2str.corpus.dev import DevSet
from tree2str.corpus.intake import HABITS, ORTHOGRAPHY, SOURCE_ORTHOGRAPHY, Intake
from tree2str.formats.lines import tokens
from tree2str.formats.plf import looks_plf
from tree2str.formats.sentence import Pending, Sentence, Unparsed
from tree2str.formats.sources import read_line
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import DEPENDENCY, TEXT
from tree2str.systems.lesson import Corpus
from tree2str.text.casing import CAPITALISED, first_word, inner_positions, shape, shapes
from tree2str.text.compound_learning import learn_compounds
from tree2str.text.compounds import Splitter
from tree2str.text.habits import Side, encode_shapes, learn_habits
from tree2str.text.languages import CHINESE, JAPANESE, NONE
from tree2str.text.tokenizers import Tokenizer


def learn_spelling(raw: RawBitext, intake: Intake, target_name: str) -> tuple[RawBitext, Intake]:
    """The bitext in words, and the intake that divides any further text in the same way."""
    target = source = Tokenizer(NONE)
    if intake.source_language and intake.source_language != NONE:
        lines = [tokens(sentence.text) for sentence in raw.sentences if _is_line(sentence)]
        source = Tokenizer.learned(intake.source_language, lines)
        raw = raw._replace(sentences=[_divided(sentence, source) for sentence in raw.sentences])
    if intake.language and intake.divides:
        target = Tokenizer.learned(intake.language, raw.targets)
        strict = not raw.target_sentences
        divided = intake.with_tokenizers(target, source).divided(raw.targets, target_name, strict)
        target = target.with_case(divided, map(_text_of, raw.sentences))
        raw = raw._replace(targets=list(map(target.caser.true_case, divided)))
    return raw, intake.with_tokenizers(target, source)


def with_compounds_divided(raw: RawBitext, intake: Intake) -> tuple[RawBitext, Intake]:
    """For what `learn_spelling` gave. A parsed target's words stay as its trees have them."""
    if not has_whole_words(intake) or intake.language == JAPANESE or raw.target_sentences:
        return raw, intake
    heads = intake.tokenizer.orthography.case.forms
    rules = learn_compounds(raw.targets, map(_text_of, raw.sentences), heads)
    divided = raw._replace(targets=list(map(Splitter(rules, heads).split, raw.targets)))
    target = intake.tokenizer.with_compounds(rules)
    return divided, intake.with_tokenizers(target, intake.source_tokenizer)


def divided_text(lines: Sequence[list[str]], intake: Intake) -> list[list[str]]:
    """Target text that was read before `learn_spelling`."""
    if not intake.divides:
        return list(lines)
    return [intake.tokenizer.as_learned(intake.tokenizer.split(parts)) for parts in lines]


def divided_dev(dev: DevSet, intake: Intake) -> DevSet:
    """A dev set that was read before `learn_spelling`."""
    return DevSet(
        [_divided_again(sentence, intake).parsed() for sentence in dev.sentences],
        [tuple(divided_text(references, intake)) for references in dev.references],
    )


def spelling_tables(intake: Intake, corpus: Corpus) -> dict[str, Any]:
    """What a model stores of it, by name."""
    tables: dict[str, Any] = {}
    if intake.source_tokenizer.language != NONE:
        tables[SOURCE_ORTHOGRAPHY] = intake.source_tokenizer.orthography
    if intake.divides:
        tables[ORTHOGRAPHY] = intake.tokenizer.orthography
        sources, targets, _ = corpus.vocabularies
        tables[HABITS] = learn_habits(
            Side(sources.words, corpus.source, corpus.shapes),
            Side(targets.words, corpus.target, encode_shapes(targets.words)[corpus.target.values]),
        )
    if corpus.kind == DEPENDENCY:
        labels = corpus.arcs.tags, corpus.arcs.fine_tags, corpus.arcs.relations
        tables[CLITICS] = Clitics.learn(corpus.vocabularies, corpus.arcs.words, labels)
    return tables


def has_whole_words(intake: Intake) -> bool:
    """Whether the targets were divided here, and not into characters or learned pieces."""
    return intake.divides and intake.language != CHINESE and not intake.tokenizer.orthography.pieces


def with_new_spellings(
    stored: StoredModel, intake: Intake, lines: Sequence[list[str]], sources: Iterable[str]
) -> StoredModel:
    """The model with the true case of the new words of these lines, as `learn_case` finds it."""
    if not intake.learned_spelling:
        return stored
    orthography, caser = intake.tokenizer.orthography, intake.tokenizer.caser
    rules, forms, guessed = orthography.case, [], []
    known = set(map(caser.lower, (*rules.forms, *rules.guessed)))
    divided = list(map(intake.tokenizer.split, lines))
    for word in (words[at] for words in divided for at in inner_positions(shapes(words))):
        if word.lower() != word.upper() and caser.lower(word) not in known:
            known.add(caser.lower(word))
            forms.append(word)
    mostly_lower = rules.guessed or 2 * sum(map(str.islower, rules.forms)) > len(rules.forms)
    for words, source in zip(divided, sources, strict=True):
        for word in words[first_word(shapes(words)) :][:1]:
            is_common = mostly_lower and shape(word) == CAPITALISED and word not in source
            if is_common and caser.lower(word) not in known:
                known.add(caser.lower(word))
                guessed.append(caser.lower(word))
    rules = rules._replace(forms=rules.forms + forms, guessed=rules.guessed + guessed)
    return stored.with_tables({ORTHOGRAPHY: orthography._replace(case=rules)})


def _is_line(sentence: Pending) -> bool:
    """Whether it came as a line of plain text."""
    if isinstance(sentence, Unparsed):
        return sentence.reader is read_line and not looks_plf(sentence.text)
    return sentence.tree.kind == TEXT and bool(sentence.text)


def _divided(sentence: Pending, tokenizer: Tokenizer) -> Pending:
    if tokenizer.language == NONE or not _is_line(sentence):
        return sentence
    return Unparsed(read_line, " ".join(tokenizer.split(tokens(sentence.text))), sentence.place)


def _divided_again(sentence: Sentence, intake: Intake) -> Pending:
    if sentence.passage and not intake.parsing:
        return next(intake.passages([sentence.text]))._replace(place=sentence.place)
    return _divided(sentence, intake.source_tokenizer)


def _text_of(sentence: Pending) -> str:
    return " ".join(sentence.tree.words) if isinstance(sentence, Sentence) else sentence.text
