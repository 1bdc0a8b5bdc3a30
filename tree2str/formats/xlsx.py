"""The cells of an Excel workbook."""

import datetime
import io
import warnings
from typing import Any

from tree2str.formats.lines import FilePath, clean, display_name, read_blocks
from tree2str.runtime.errors import InputError


def read_workbook(path: FilePath) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet that has any, by its title. A formula gives its last value."""
    import openpyxl

    content, sheets = io.BytesIO(b"".join(read_blocks(path))), {}
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs record them wrongly.
                    sheets[sheet.title] = [list(map(_text, row)) for row in sheet.values]
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(
            f"{display_name(path)} is not an Excel workbook, or is damaged or has a password "
            f"({error})"
        ) from None
    return {title: rows for title, rows in sheets.items() if any(map(any, rows))}


def _text(value: Any) -> str:
    from openpyxl.utils.escape import unescape

    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return clean(unescape(str(value))).replace("\r", " ")
