"""What every reader of a file of sentence pairs gives, and how its two sides are chosen."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tree2str.runtime.errors import InputError

#: The names of two sides whose languages the file does not give.
UNNAMED = ("source", "target")

_SOURCES = re.compile(r"(source|src|original)([ _-]?(text|term|sentence|segment))?|term")
_TARGETS = re.compile(
    r"(target|tgt|trg|translated)([ _-]?(text|term|sentence|segment))?|translation"
)
_BOOKKEEPING = {"#", "id", "idx", "index", "key", "no.", "url", "context", "status", "date"}
_BOOKKEEPING |= {"note", "notes", "comment", "comments", "remark", "remarks", "description"}
#: A code such as fr, FR or pt-BR, and a name such as French or English (UK).
_LANGUAGE_CODE = re.compile(r"([a-z]{2,3}|[A-Z]{2,3})([-_][A-Za-z0-9]{2,4})*")
_LANGUAGE_NAME = re.compile(r"[A-Z][a-z]{3,}( \(.+\))?")


class Pair(NamedTuple):
    source: str
    target: str
    problem: str = ""  # why it must be dropped


class Pairs(NamedTuple):
    names: Sequence[str]  # of the source and the target: their languages or columns
    rows: list[Pair]


class Unit(NamedTuple):
    """One sentence, in any number of languages."""

    texts: Mapping[str, str]  # by language code
    problem: str = ""


def language_code(language: str) -> str:
    """One spelling for pt-BR and pt_br."""
    return language.strip().lower().replace("_", "-")


def in_doubt(name: str, held: Sequence[str]) -> InputError:
    return InputError(
        f"{name} holds {', '.join(held) or 'nothing'}; choose with --columns SOURCE,TARGET"
    )


def role_columns(header: Sequence[str]) -> list[str]:
    """The two names that say source and target outright, or nothing."""
    sources = [cell for cell in header if _SOURCES.fullmatch(cell.strip().casefold())]
    targets = [cell for cell in header if _TARGETS.fullmatch(cell.strip().casefold())]
    return sources + targets if len(sources) == len(targets) == 1 else []


def content_columns(header: Sequence[str]) -> list[str]:
    """The names that are not of a column of numbers, keys or notes."""
    return [cell.strip() for cell in header if cell.strip().casefold() not in {"", *_BOOKKEEPING}]


def obvious_columns(header: Sequence[str]) -> list[str]:
    """The source and the target among some columns' names, or nothing if there is doubt."""
    if roles := role_columns(header):
        return roles
    content = content_columns(header)
    languages = all(map(_LANGUAGE_CODE.fullmatch, content)) or all(
        map(_LANGUAGE_NAME.fullmatch, content)
    )
    return content if languages and len(set(content)) == len(content) == 2 else []


def select(units: list[Unit], declared: str, columns: Sequence[str] | None, name: str) -> Pairs:
    """The pairs in the languages of `columns`, or else the declared source and the one other."""
    held = list(dict.fromkeys(code for unit in units for code in unit.texts))
    if not held:
        raise InputError(f"{name} holds no sentences")
    held.sort(key=lambda code: code != declared)
    if columns is None:
        sources, targets = _obvious_languages(held, declared, name)
        columns = sources[0].split("-")[0], targets[0].split("-")[0]
        if columns[0] == columns[1]:
            columns = sources[0], targets[0]
    else:
        sources, targets = _asked_languages(held, columns, name)
    rows = []
    for texts, problem in units:
        source = next((texts[code] for code in sources if code in texts), None)
        target = next((texts[code] for code in targets if code in texts), None)
        if None in (source, target) and not set(texts) <= {*sources, *targets}:
            problem = "in other languages"
        rows.append(Pair(source or "", target or "", problem))
    return Pairs(columns, rows)


def _variants(held: Sequence[str], language: str) -> list[str]:
    """The code itself if it is held, and otherwise its regions and scripts."""
    if language in held:
        return [language]
    return [code for code in held if code.startswith(f"{language}-")]


def _obvious_languages(held: list[str], declared: str, name: str) -> tuple[list[str], list[str]]:
    bare = declared.split("-")[0]
    sources = _variants(held, declared) or _variants(held, bare)
    if len(sources) != 1:
        raise in_doubt(name, held)
    if len(held) > 2 and bare in held and bare not in sources:
        sources.append(bare)
    targets = [code for code in held if code not in sources]
    if len(targets) != 1:
        raise in_doubt(name, held)
    return sources, targets


def _asked_languages(held: list[str], columns: Sequence[str], name: str) -> list[list[str]]:
    """The codes of each side. `en-US+en-GB` asks for either."""
    asked = [list(map(language_code, column.split("+"))) for column in columns]
    if len(held) == 2 and {*asked[0], *asked[1]} in ({"1", "2"}, set(UNNAMED)):
        first_is_source = asked[0][0] in ("1", UNNAMED[0])
        return [held[:1], held[1:]] if first_is_source else [held[1:], held[:1]]
    sides: list[list[str]] = [[], []]
    for codes, own, other in zip(sides, asked, reversed(asked), strict=True):
        for language in own:
            found = _variants([code for code in held if code not in other], language)
            if len(found) > 1:
                raise InputError(
                    f"{name} holds {' and '.join(found)}; name one of them in --columns, "
                    f"or write {'+'.join(found)} to mix them"
                )
            codes += found
    for codes, other_codes in (sides, sides[::-1]):
        # A file that names one language, or none, lets the user name the rest.
        unnamed = [code for code in held if code in UNNAMED and code not in other_codes]
        if not codes:
            codes += unnamed[:1]
    if not all(sides) or set(sides[0]) & set(sides[1]):
        raise InputError(f"{name} holds {', '.join(held)}, not {' and '.join(columns)}")
    return sides
