"""Translation memories in TMX."""

from collections.abc import Sequence

from tree2str.formats.lines import FilePath, display_name
from tree2str.formats.pairs import Pairs, Unit, language_code, select
from tree2str.formats.segments import elements, text_of

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    declared, units = "", []
    for element in elements(path, "header", "tu"):
        if element.tag.endswith("header"):
            declared = language_code(element.get("srclang", ""))
            continue
        texts: dict[str, str] = {}
        for segment in element.iterfind("{*}tuv/{*}seg"):
            variant = segment.getparent()
            language = variant.get(_LANGUAGE) or variant.get("lang", "")  # TMX 1.1 has `lang`.
            texts.setdefault(language_code(language), text_of(segment))
        units.append(Unit(texts))
    return select(units, declared, columns, display_name(path))
