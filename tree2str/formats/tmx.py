"""Translation memories in TMX."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from tree2str.formats.lines import FilePath, clean, display_name, read_blocks
from tree2str.runtime.errors import InputError

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
#: Elements that hold the original document's formatting codes, not its text.
_CODES = {"bpt", "ept", "it", "ph", "ut"}


def read_tmx(path: FilePath, languages: Sequence[str] | None) -> tuple[list[str], list[list[str]]]:
    """The two languages, and each unit's text in them. `en` also stands for `en-GB`."""
    name, declared, units = display_name(path), "", []
    parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser(["end"])
    try:
        for block in read_blocks(path):
            parser.feed(block)
            for event in parser.read_events():
                element = event[-1]
                assert isinstance(element, ElementTree.Element)
                if _tag(element) == "header":
                    declared = _code(element.get("srclang", ""))
                elif _tag(element) == "tu":
                    units.append(dict(_variants(element)))
                    element.clear()
        parser.close()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name} is not well-formed XML: {error}") from None
    codes = list(dict.fromkeys(code for unit in units for code in unit))
    if languages is None:
        languages = sorted(
            {code.split("-")[0] for code in codes}, key=lambda c: c != declared.split("-")[0]
        )
        if len(languages) != 2 or languages[0] != declared.split("-")[0]:
            raise InputError(
                f"{name} holds {', '.join(codes) or 'nothing'}; choose with --columns SOURCE,TARGET"
            )
    choices = [[c for c in codes if f"{c}-".startswith(f"{_code(asked)}-")] for asked in languages]
    if not all(choices):
        raise InputError(
            f"{name} holds {', '.join(codes) or 'nothing'}, not {' and '.join(languages)}"
        )
    rows = [[next((unit[c] for c in side if c in unit), "") for side in choices] for unit in units]
    return list(languages), rows


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _code(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _variants(unit: ElementTree.Element) -> Iterator[tuple[str, str]]:
    for variant in unit:
        for segment in variant if _tag(variant) == "tuv" else ():
            if _tag(segment) == "seg":
                for element in segment.iter():
                    if _tag(element) in _CODES:
                        element.text = ""
                        del element[:]
                language = variant.get(_LANGUAGE) or variant.get("lang", "")
                yield _code(language), clean("".join(segment.itertext()))
