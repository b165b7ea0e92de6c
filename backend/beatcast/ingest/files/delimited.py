"""CSV, with any common separator."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from beatcast.errors import Refusal, TooLarge
from beatcast.ingest.files.table import (
    HEADER_SEARCH_ROWS,
    HeaderScore,
    Row,
    Table,
    below_header,
    header_position,
)

SEPARATORS = ",;\t|"
MAX_LINE_CHARACTERS = 2**20

csv.field_size_limit(MAX_LINE_CHARACTERS)


def read_delimited(stream: IO[bytes], score: HeaderScore) -> Table:
    lines = _lines(stream)
    top = list(islice(lines, HEADER_SEARCH_ROWS))

    def fitness(separator: str) -> tuple[int, int]:
        rows = [(0, next(csv.reader([line], delimiter=separator), [])) for line in top]
        return header_position(rows, score)[0], sum(len(cells) for _, cells in rows)

    return below_header(_rows(chain(top, lines), max(SEPARATORS, key=fitness)), score)


def _lines(stream: IO[bytes]) -> Iterator[str]:
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    try:
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise TooLarge("The file has a line of more than a million characters.")
            yield line
    except UnicodeDecodeError:
        raise Refusal("The file is not UTF-8 text. Save it as “CSV UTF-8” or as xlsx.") from None
    finally:
        # The caller still needs the stream, which the wrapper would close.
        if not stream.closed:
            text.detach()


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    # Read leniently, one stray quotation mark would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(
            f"A quotation mark in the row at line {line:,} is not closed, or is followed by text."
        ) from None
