"""Outside parsers behind one interface: spaCy for dependencies, and benepar for brackets."""

import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.extras import require_extra
from tree2str.syntax.building import from_heads, from_nltk
from tree2str.syntax.gaps import fill_gaps, word_classes
from tree2str.syntax.maxout import fuse_maxouts
from tree2str.syntax.tag_rules import TagRules
from tree2str.syntax.tree import CONSTITUENCY, DEPENDENCY, MAX_WORDS, Tree

log = logging.getLogger(__name__)

DEFAULT_MODELS = {"spacy": "en_core_web_sm", "benepar": "benepar_en3"}
KINDS = {"spacy": DEPENDENCY, "benepar": CONSTITUENCY}
#: A batch holds sentences of similar length, and about this many words with its padding.
BATCH_WORDS = 2000
#: How many different words spaCy may keep for good.
MOST_REMEMBERED = 8000
FAILED = "the parser failed on this line"
#: A date, a score, a range or a telephone number. Its parts would be reordered or lose the hyphen.
#: Likewise a hashtag and a name such as C#, whose sign would be translated as "number".
_UNDIVIDED = re.compile(r"(?<!\d)\d++(?:-\d+)+|(?<!\S)#[^\W\d]|\b[A-Z]#(?!\w)")


class Line(NamedTuple):
    words: list[str]
    spaces: list[bool] | None = None  # whether one follows each word; unknown in tokenised text


#: Gives a tree for each of some sentences, or raises and loses them all.
_Parse = Callable[[list[Line]], list[Tree]]
#: Divides a line of raw text into words.
_Split = Callable[[str], list[str]]


class ParserSettings(NamedTuple):
    """What a model records of the parser that made its trees."""

    name: str
    model: str  # an installed model's name, or a folder
    tokenized: bool  # whether input is already divided into words

    @classmethod
    def of(cls, name: str, model: str | None, tokenized: bool) -> "ParserSettings":
        require_choice("parser", name, tuple(DEFAULT_MODELS))
        model = str(model or DEFAULT_MODELS[name])
        return cls(name, str(Path(model).resolve()) if Path(model).is_dir() else model, tokenized)

    def model_version(self) -> str:
        """The version of the model as it is installed here. benepar's have only the library's."""
        if self.name == "benepar":
            return f"for benepar {metadata.version('benepar')}"
        util = require_extra("spacy", "spacy").util
        if Path(self.model).is_dir():
            return str(util.get_model_meta(self.model)["version"])
        return str(util.get_package_version(self.model))


class Parser:
    def __init__(self, settings: ParserSettings) -> None:
        self.settings, self.kind = settings, KINDS[settings.name]
        load = _load_spacy if settings.name == "spacy" else _load_benepar
        self._parse, self._split, self.language = load(settings.model)
        self._lock = threading.Lock()

    @property
    def takes_one_core(self) -> bool:
        """Otherwise it has a GPU, or spreads over the cores itself as PyTorch does."""
        if self.settings.name != "spacy":
            return False
        return import_module("thinc.api").get_current_ops().device_type == "cpu"

    def split(self, text: str) -> list[str]:
        """Running text, divided into words as the parser expects."""
        with self._lock:
            return self._split(text)

    def parse(self, lines: Sequence[Line]) -> list[Tree | str]:
        """For each line: a tree, or why there is none."""
        with self._lock:
            results: list[Tree | str] = [Tree(kind=self.kind)] * len(lines)
            for batch in _batches([len(line.words) for line in lines]):
                found = self._attempt([lines[index] for index in batch])
                for index, result in zip(batch, found, strict=True):
                    results[index] = result
        return results

    def _attempt(self, sentences: list[Line]) -> Sequence[Tree | str]:
        """Parse a batch, halving it until a sentence that the parser fails on stands alone."""
        try:
            if (longest := max(len(line.words) for line in sentences)) > MAX_WORDS:
                raise InputError(f"it has {longest} words; the limit is {MAX_WORDS}. Split it")
            return self._parse(sentences)
        except Exception as error:  # The libraries raise all kinds.
            if len(sentences) == 1:
                return [f"{FAILED}: {error}"]
        middle = len(sentences) // 2
        return [*self._attempt(sentences[:middle]), *self._attempt(sentences[middle:])]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(filter(lengths.__getitem__, range(len(lengths))), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > BATCH_WORDS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _bounded(nlp: Any) -> AbstractContextManager[object]:
    """spaCy keeps each word that it meets. Once it has many, new ones last only for the block."""
    return nlp.memory_zone() if len(nlp.vocab) > MOST_REMEMBERED else nullcontext()


def _splitter(nlp: Any) -> _Split:
    def split(line: str) -> list[str]:
        spans = (found.span() for found in _UNDIVIDED.finditer(line))
        inside = {at for start, end in spans for at in range(start + 1, end)}
        words: list[str] = []
        with _bounded(nlp):
            for token in nlp.tokenizer(line):
                if token.idx in inside:
                    words[-1] += token.text
                elif not token.is_space:
                    words.append(token.text)
        return words

    return split


def _load_spacy(model: str) -> tuple[_Parse, _Split, str]:
    spacy = require_extra("spacy", "spacy")
    # spaCy would import any package that a model's manifest named.
    if not Path(model).is_dir() and model not in spacy.util.get_installed_models():
        raise InputError(
            f"spaCy has no model {model!r}. Install it: python -m spacy download {model}"
        )
    on_gpu = spacy.prefer_gpu()
    thinc, blas = import_module("thinc.api"), require_extra("threadpoolctl", "spacy")
    # NumPy's BLAS parses a third faster than spaCy's own. Its threads would only spin.
    backend = nullcontext() if on_gpu else thinc.use_ops("cpu", use_blis=False)
    threads = blas.ThreadpoolController()
    with _loading("spaCy", model), backend:
        nlp = spacy.load(model, exclude=["ner", "lemmatizer", "senter"])
    if not any("token.dep" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise InputError(f"the spaCy model {model!r} has no dependency parser")

    if not on_gpu:
        fuse_maxouts(nlp)
    tag_rules = TagRules(nlp)
    classes = word_classes(nlp.lang, nlp.pipe_labels.get("parser", ()))

    def tree_of(doc: Any) -> Tree:
        tokens = list(doc)
        words = [token.text for token in tokens]
        fine_tags = [token.tag_ or token.pos_ or "_" for token in tokens]
        heads = [-1 if (head := token.head.i) == at else head for at, token in enumerate(tokens)]
        relations = ["root" if heads[at] < 0 else token.dep_ for at, token in enumerate(tokens)]
        if classes:
            heads, relations = fill_gaps(words, fine_tags, heads, relations, classes)
        tags = [token.pos_ or token.tag_ or "_" for token in tokens]
        return from_heads(words, tags, heads, relations, fine_tags)

    def parse(sentences: list[Line]) -> list[Tree]:
        with _bounded(nlp), threads.limit(limits=1, user_api="blas"):
            docs = [
                spacy.tokens.Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
                for words, _ in sentences
            ]
            parsed = nlp.pipe(docs, batch_size=4 * len(docs))  # Its parser takes a quarter at once.
            return [tree_of(tag_rules.apply(doc)) for doc in parsed]

    return parse, _splitter(nlp), nlp.lang


def _load_benepar(model: str) -> tuple[_Parse, _Split, str]:
    benepar, spacy = require_extra("benepar", "benepar"), require_extra("spacy", "benepar")
    integration = import_module("benepar.integrations.downloader")
    try:
        folder = integration.locate_model(model)
    except LookupError:
        command = f"python -c \"import benepar; benepar.download('{model}')\""
        raise InputError(f"benepar has no model {model!r}. Install it: {command}") from None
    with _loading("benepar", model), _lenient_state():
        parser = benepar.Parser(str(folder), batch_size=BATCH_WORDS)  # It takes a GPU if it can.
    named = re.match(r"benepar_(en|de|fr|he|hu|ko|pl|sv|eu|ar|zh)", Path(model).name)

    def parse(sentences: list[Line]) -> list[Tree]:
        with warnings.catch_warnings(action="ignore"):  # torch_struct warns on every batch.
            given = (benepar.InputSentence(words=w, space_after=s) for w, s in sentences)
            found = list(parser.parse_sents(list(given)))
        pairs = zip(found, sentences, strict=True)
        return [replace(from_nltk(tree), words=tuple(line.words)) for tree, line in pairs]

    language = named[1] if named else "en"
    return parse, _splitter(spacy.blank("en" if language == "ko" else language)), language


@contextmanager
def _loading(library: str, model: str) -> Iterator[None]:
    log.info("Loading %s's %s", library, model)
    try:
        yield
    except Exception as error:
        raise InputError(f"{library} cannot load {model!r}: {error}") from None


@contextmanager
def _lenient_state() -> Iterator[None]:
    """Drop the `position_ids` that older benepar models hold and newer transformers refuse."""
    chart_parser = import_module("benepar.parse_chart").ChartParser
    strict = chart_parser.load_state_dict

    def load(self: Any, state: dict[str, Any]) -> Any:
        wanted = self.state_dict()
        kept = {k: v for k, v in state.items() if k in wanted or not k.endswith(".position_ids")}
        return strict(self, kept)

    chart_parser.load_state_dict = load
    try:
        yield
    finally:
        chart_parser.load_state_dict = strict
