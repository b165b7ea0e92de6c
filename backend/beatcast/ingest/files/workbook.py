"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl

from beatcast.errors import Refusal
from beatcast.ingest.files.container import choose
from beatcast.ingest.files.table import (
    HEADER_SEARCH_ROWS,
    MAX_COLUMNS,
    HeaderScore,
    Row,
    Table,
    below_header,
    header_position,
)

DAMAGED = "The workbook is damaged. Open it in a spreadsheet and save it again."

# They concern styles and extensions, which are not read.
warnings.filterwarnings("ignore", module="openpyxl")


def read_workbook(stream: IO[bytes], sheet: str | None, score: HeaderScore) -> Table:
    try:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    except (KeyError, ValueError, TypeError, OSError, ParseError):
        raise Refusal(DAMAGED) from None
    sheets = {page.title: page for page in book.worksheets}
    # A cover sheet or a pivot table beside the data calls for no question.
    tables = [
        title
        for title, page in sheets.items()
        if header_position(list(islice(_rows(page), HEADER_SEARCH_ROWS)), score)[0] >= 3
    ]
    names = list(sheets) if sheet or not tables else tables
    table = below_header(_rows(sheets[choose(names, sheet, "sheet")]), score)
    width = len(table.header)
    table.rows = ((line, cells + [""] * (width - len(cells))) for line, cells in table.rows)
    return table


def _rows(sheet: Any) -> Iterator[Row]:
    # Many programs state the sheet's size wrongly.
    sheet.reset_dimensions()
    try:
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, [_text(value) for value in values[: MAX_COLUMNS + 1]]
    except (IndexError, ValueError, ParseError):
        raise Refusal(DAMAGED) from None


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        return str(value - timedelta(days=value.days))
    return "" if value is None else str(value)
