"""Tags and placeholders in running text: what must come through a translation unchanged."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree2str.formats.sentence import Role

#: The words that a model sees, and learns, in place of a name and in place of a number.
NOUN_SLOT, NUMBER_SLOT = "⬚", "⌗"
SLOTS = NOUN_SLOT + NUMBER_SLOT


class Code(NamedTuple):
    text: str  # as it is written
    role: Role
    stand_in: str = ""  # the one character that takes its place in the text, if any does
    name: str = ""  # what an opening tag and its closing tag share


#: HTML's elements that end a sentence. Then its others, and XLIFF's, that are no word if unpaired.
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|caption|d[dlt]|details|div|fieldset|figcaption|figure"
    "|footer|form|h[1-6r]|head|header|html|legend|li|main|nav|[ou]l|option|p|pre|section|summary"
    "|table|tbody|t[dhr]|tfoot|thead|title"
)
_INLINE = re.compile(
    "[abgiqsu]|abbr|big|bx|cite|del|em|font|ins|mark|small|span|strong|su[bp]|tt|wbr"
)

#: A letter or digit that makes one word with a placeholder that it touches, as in `{n}th`.
_LETTER = r"[0-9A-Za-zÀ-ÖØ-öø-\u052f]"
_PRINTF = (
    r"(?<![\d%])%(?:\d+\$|\([\w.]+\))?[-+#0]*+(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[zjL])?"
    r"[sdiufFeEgGxXocprS@]"
)
#: How a file's path starts. One slash alone is too like `and /or`.
_PATH_START = (
    r"(?<![^\s`'\"‘“„»«(\[>])(?a:(?:(?:~|\.\.?|/[A-Za-z][\w.-]*+)/|[A-Za-z]:\\)(?=\.?[\w{%$]))"
)
#: The last three lines have the options of a command, and the conversions of printf.
_VARIABLE = rf"""
    \{{\{{\{{?[^{{}}\n]*\}}\}}\}}?                                  # Mustache and Jinja
  | [$%\#]?\{{\ ?[\w.$\[\]-]*\ ?                                    # Python, Java, Ruby and shells,
    (?:[,:!|](?:[^{{}}\n]|\{{(?:[^{{}}\n]|\{{[^{{}}\n]*\}})*+\}})*+)?\}}  # with a format, or ICU's
  | %[A-Z][A-Z_\d]+% | (?<![\w$])\$[A-Za-z_]\w+
  | (?<![^\s`'"‘“„»«(\[])(?<![\w.?!]['"“»«])
    (?:--[a-z][\w-]*+(?:=\w+)?|-[a-z](?![^\s,'"’”])|-[A-Z](?=,\ +--))
  | {_PRINTF} | [{SLOTS}]
"""
_ENTITY = r"&(?:amp;)*(?:[A-Za-z][\w.]+|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});"


def _codes(variable: str) -> re.Pattern[str]:
    return re.compile(
        rf"""
        (?P<note> <!--(?:(?!<!--).)*?--> | <[!?][^<>]*> | \{{%(?:(?!\{{%).)*?%\}} )
      | (?P<verbatim> <(?P<raw>(?i:code|script|style))\b[^<>]*>[^<]*</(?P=raw)>
          | <(?:\w+://|[\w.+-]+@)[^\s<>]+> | (?<![`\w])`[^`\s][^`\n]*`(?![`\w]) )
      | (?P<tag> </?(?P<name>[^\W\d][\w:.-]*+|\d+(?=/?>))
          (?:\s(?:"[^"<]*"|'[^'<]*'|[^<>])*+)?/?> )
      | (?P<address> (?:https?://|www\.)[^\s<>"\]*`]*[\w/}}] )
      | (?P<path> {_PATH_START}(?:{variable}|[\w/\\]|[.-](?=[\w/\\{{%$]))++ )
      | (?P<bullet> (?:^|(?<=\n))[ \t]*+(?:(?:\#{{1,6}}|[-+*>•])[ \t]+)+(?=\S) )
      | (?P<newline> (?<![ \t])[ \t]*+\r?\n(?:\s*\n)?(?![ \t]*+[-+*>•\#]\s)[ \t]* | \r?\n )
      | (?P<variable> (?:(?<!{_LETTER}){_LETTER}++[_=]?)?(?:{variable})
          (?:[-/\\.:_@]?(?:{variable})|[._]?{_LETTER}++)*
          | (?<!{_LETTER}){_LETTER}++(?:&amp;{_LETTER}++)+ )
      | (?P<entity> {_ENTITY} | %% )
      | (?P<link> !?\[ )
      | (?P<destination> \](?:\((?:[^()\s]|\([^()\s]*\))*+(?:\ "[^"]*")?\)|\[[A-Za-z][\w-]*\])? )
      | (?P<emphasis> \*+ | _+ | ~~ )
        """,
        re.VERBOSE | re.DOTALL,
    )


_CODES = _codes(_VARIABLE)
#: Qt numbers its arguments from %1. Without that one, %5 is a percentage, as Turkish writes it.
_QT_FIRST = re.compile(r"%L?1(?![\d$'’]|[.,]\d)")
_CODES_OF_QT = _codes(_VARIABLE + r"| (?<!\d)%L?[1-9](?![\d$]|[.,]\d)")
_HINT = re.compile(rf"[<&{{%$\[*_`~/\\\n{SLOTS}]|^[ \t]*[+#>•]|(?<!\w)-")
_COUNTS = re.compile(
    r"%[^A-Za-z]*(\(.*\))?[^A-Za-z]*[hlzjL]*[diufFeEgG]|.*\{.*(:[^}]*[df]|, ?number.*)\}"
    rf"|\W*(n|(?i:(\w*_)?(count|num|number|total|amount))|\w*Count|num[A-Z_]\w*)\W*|{NUMBER_SLOT}"
)
_UNNUMBERED = re.compile(r"%(?!%|\d+\$|\(|\{|L?\d(?![\w.])|[A-Z_\d]+%)|(?<!\{)\{(?:[:!][^{}]*)?\}")
_STOPS = tuple(".!?:。！？।")


def pieces(line: str) -> list[str | Code]:
    """The line as text and codes. Those that open and close are well nested."""
    if not _HINT.search(line):
        return [line]
    found: list[str | Code] = []
    end = 0
    for match in (_CODES_OF_QT if _QT_FIRST.search(line) else _CODES).finditer(line):
        found += [line[end : match.start()], _piece(match)]
        end = match.end()
    found.append(line[end:])
    return [piece for piece in _paired(found) if piece]


def bare(line: str) -> str:
    """The line as a model sees it: without its tags, and with a stand-in for each placeholder."""
    return "".join(map(seen, pieces(line)))


def seen(piece: str | Code) -> str:
    if isinstance(piece, str):
        return piece
    return " " if piece.role in (Role.SPACE, Role.BREAK) else piece.stand_in


def is_unnumbered(placeholder: str) -> bool:
    """Whether a program fills it by its place among the others, as it does `%s` and `{}`."""
    return bool(_UNNUMBERED.match(placeholder)) and placeholder != "%"


def _piece(match: re.Match[str]) -> str | Code:
    kind, text = match.lastgroup, match[0]
    before = match.string[max(match.start() - 3, 0) : match.start()]
    after = match.string[match.end() : match.end() + 3]
    if kind == "tag":
        return _tag(text, match["name"].lower(), before, after)
    if kind == "note":
        return Code(text, Role.ALONE)
    if kind == "bullet":
        return Code(text, Role.BREAK)
    if kind == "newline":
        wraps = text.count("\n") == 1 and after[:1].islower() and not before.endswith(_STOPS)
        return Code(text, Role.SPACE if wraps else Role.BREAK)
    if kind == "entity":
        return _entity(text, before, after)
    if kind == "link":
        return Code(text, Role.OPENS, name="[")
    if kind == "destination":
        return Code(text, Role.CLOSES, name="[")
    if kind == "emphasis":
        return _emphasis(text, before[-1:], after[:1])
    if kind == "address" and not re.search(rf"[{{$%{SLOTS}]|{_ENTITY}", text):
        return text
    is_number = kind == "variable" and _COUNTS.fullmatch(text)
    return Code(text, Role.WORD, NUMBER_SLOT if is_number else NOUN_SLOT)


def _tag(text: str, name: str, before: str, after: str) -> Code:
    if _BLOCK.fullmatch(name):
        return Code(text, Role.BREAK)
    if text.startswith("</"):
        return Code(text, Role.CLOSES, name=name)
    # Unless it finds a partner, it is a picture, a variable or the like if it stands as a word.
    touches = re.search(f"{_LETTER}$", before) or re.match(_LETTER, after)
    follows_stop = before.rstrip().endswith(_STOPS)
    starts = follows_stop or not before.strip() or before.endswith(">")
    is_outside = (starts and after.lstrip()[:1].isupper()) or (follows_stop and not after.strip())
    stand_in = "" if touches or is_outside or _INLINE.fullmatch(name) else NOUN_SLOT
    if text.endswith("/>"):
        return Code(text, Role.WORD if stand_in else Role.ALONE, stand_in)
    return Code(text, Role.OPENS, stand_in, name)


def _entity(text: str, before: str, after: str) -> str | Code:
    """One that spells part of a word is text: `caf&eacute;`, `don&#39;t`."""
    character = "%" if text == "%%" else html.unescape(text)
    if len(character) != 1 or character in SLOTS:
        return Code(text, Role.WORD, NOUN_SLOT)
    if character.isspace():
        return Code(text, Role.SPACE)
    if character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "Cf"):
        return character
    if character in "'’" and before.rstrip()[-1:].isalpha() and after[:1].isalpha():
        is_quote = before.endswith(" ") and after.isalpha() and len(after) > 2
        if not is_quote:
            return character
    return Code(text, Role.WORD, character)


def _emphasis(text: str, before: str, after: str) -> str | Code:
    if len(text) <= 3 and before.strip() and not after.isalnum() and before not in "([{":
        return Code(text, Role.CLOSES, name=text)
    if len(text) <= 3 and after.strip() and not before.isalnum():
        return Code(text, Role.OPENS, name=text)
    return text


def _paired(found: list[str | Code]) -> Iterator[str | Code]:
    """A tag that has no partner stands alone, and such a mark of Markdown is text."""
    matched: set[int] = set()
    opened: list[tuple[int, str]] = []
    waiting: Counter[str] = Counter()
    for index, code in enumerate(found):
        if isinstance(code, str):
            continue
        if code.role is Role.OPENS:
            opened.append((index, code.name))
            waiting[code.name] += 1
        elif code.role is Role.CLOSES and waiting[code.name]:
            name = None
            while name != code.name:
                start, name = opened.pop()
                waiting[name] -= 1
            if code.text != "]":  # Brackets without a destination are no link.
                matched |= {start, index}
    for index, code in enumerate(found):
        if isinstance(code, str) or code.role not in (Role.OPENS, Role.CLOSES):
            yield code
        elif index in matched:
            yield code._replace(stand_in="")
        elif not code.text.startswith("<"):
            yield code.text
        else:
            yield code._replace(role=Role.WORD if code.stand_in else Role.ALONE)
