"""Language codes, in any of their usual spellings."""

import re

from tree2str.runtime.errors import InputError

#: In place of a language: the text is to be taken as it is.
NONE = "none"
JAPANESE, CHINESE = "ja", "zh"


def language_code(given: str, option: str = "--tokenize") -> str:
    """The shortest code of the language: `zh` for `zho`, `chi`, `zh-CN`, `cmn_Hans` or `ZH`.

    Any language that is written in Han characters counts as Chinese, since it is divided so.
    """
    if given.lower() == NONE:
        return NONE
    import langcodes

    try:
        language = langcodes.Language.get(given.partition(".")[0]).prefer_macrolanguage()
    except langcodes.LanguageTagError:
        language = langcodes.Language.make(None)
    code = language.language or ("und" if given == "und" else "")
    if not re.fullmatch("[a-z]{2,3}", code):
        raise InputError(f"{option} takes a language code such as hi, jpn or pt-BR, not {given!r}")
    return CHINESE if language.maximize().script in ("Hans", "Hant") else code
