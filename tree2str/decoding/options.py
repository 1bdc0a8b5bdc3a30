"""The options of a search, checked and made into a request."""

from collections.abc import Callable
from typing import Any, TypedDict

from tree2str.api.clauses import ClauseMarker
from tree2str.formats.lines import FilePath
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.glossary import Glossary, Terms
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError, require_range
from tree2str.store.parts import Parts
from tree2str.systems.phrase.constraints import Constraints
from tree2str.systems.searchers import Request
from tree2str.systems.settings import (
    DEFAULT_BEAMS,
    DEFAULT_DISTORTION_LIMITS,
    DEFAULT_ORDERS,
    LEAST_NEURAL_BEAM,
    MAX_BEAM,
    MAX_NBEST,
    MAX_ORDERS,
)


class _EverySystem(TypedDict, total=False):
    beam: int | None  # hypotheses tried at each node, or kept in each stack
    mbr: bool  # choose by minimum Bayes risk
    glossary: Terms | None  # translations that must be used


class SearchOptions(_EverySystem, total=False):
    """These further ones are the phrase system's. None is the default of each."""

    distortion_limit: int | None  # -1 for none
    ibm: int | None
    itg: bool
    threshold: float | None
    orders: int | None  # of the pre-orderer's, in the lattice
    markup: bool  # read zones, walls and clauses in plain text
    clauses: str | None  # keep these whole: finite, non-finite or both
    clause_model: FilePath | None
    clause_rules: FilePath | None


def request_of(parts: Parts, weights: Array, nbest: int, options: SearchOptions) -> Request:
    given = {name for name, value in options.items() if value is not None and value is not False}
    if unknown := sorted(set(options) - SearchOptions.__optional_keys__):
        raise TypeError(f"unknown option {unknown[0]!r}")
    if parts.system != "phrase" and (misplaced := sorted(given - _EverySystem.__optional_keys__)):
        raise InputError(
            f"--{misplaced[0].replace('_', '-')} is for the phrase system. "
            f"A {parts.system} model orders words by their tree"
        )
    if "orders" in given and parts.preordering is None:
        raise InputError("--orders is for a model that was trained with --preorder")
    if given & {"clause_model", "clause_rules"} and "clauses" not in given:
        raise InputError("--clause-model and --clause-rules go with --clauses")
    settings = parts.manifest["settings"]
    usual = DEFAULT_DISTORTION_LIMITS[bool(settings["preorder"])]
    least = LEAST_NEURAL_BEAM * ("neural" in parts.manifest["reranking"])
    beam = _either(options.get("beam"), max(DEFAULT_BEAMS[parts.system], least))
    limit = _either(options.get("distortion_limit"), _either(settings["distortion_limit"], usual))
    threshold = _either(options.get("threshold"), Constraints.threshold)
    orders = _either(options.get("orders"), DEFAULT_ORDERS)
    require_range("beam", beam, 1, MAX_BEAM)
    require_range("nbest", nbest, 1, MAX_NBEST)
    require_range("orders", orders, 1, MAX_ORDERS)
    terms = options.get("glossary")
    glossary = None if terms is None else Glossary(terms, parts.intake.tokenizer.split)
    constraints = Constraints(limit, options.get("ibm"), "itg" in given, threshold)
    return Request(weights, beam, nbest, "mbr" in given, glossary, constraints, orders)


def _either(given: Any, default: Any) -> Any:
    return default if given is None else given


def marker_of(parts: Parts, options: SearchOptions) -> Callable[[Sentence], Sentence]:
    """What adds a sentence's clauses to its zones, if that is asked for."""
    if (kind := options.get("clauses")) is None:
        return lambda sentence: sentence
    sources = options.get("clause_model"), options.get("clause_rules")
    return ClauseMarker(kind, *sources, parts.transforms.heads)
