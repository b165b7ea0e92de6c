"""CSV, with any common separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import polars as pl

from beatcast.errors import Refusal, TooLarge
from beatcast.ingest.files.table import (
    BATCH_CHARACTERS,
    HEADER_SEARCH_ROWS,
    SAMPLE_ROWS,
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

    reader = _Reader(chain(top, lines), max(SEPARATORS, key=fitness))
    table = below_header(reader.rows([], SAMPLE_ROWS), score)
    table.later_parts = reader.parts(table)
    return table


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


class _Reader:
    def __init__(self, lines: Iterator[str], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self._next_line = 1

    def rows(self, taken: list[str], line_count: int) -> Iterator[Row]:
        """Row by row for that many lines, and on to the end of a row that runs over."""
        # Read leniently, one stray quotation mark would swallow the rows after it.
        reader = csv.reader(
            chain(taken, self._lines), delimiter=self._separator, skipinitialspace=True, strict=True
        )
        start = self._next_line
        try:
            for cells in reader:
                line, self._next_line = self._next_line, start + reader.line_num
                yield line, cells
                if reader.line_num >= line_count:
                    return
        except csv.Error:
            raise Refusal(
                f"A quotation mark in the row at line {self._next_line:,} is not closed, "
                "or is followed by text."
            ) from None

    def parts(self, table: Table) -> Iterator[pl.DataFrame]:
        """Polars is five times faster, but cannot name a broken row. It gets the flawless runs."""
        mark = re.escape(self._separator)
        field = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        flawless = f"^{field}(?:{mark}{field}){{{len(table.header) - 1}}}\n$"
        while lines := self._take(table.batch_rows):
            if (
                pl.Series(lines)
                .str.replace("\r\n", "\n", literal=True)
                .str.contains(flawless)
                .all()
            ):
                cells = pl.read_csv(
                    "".join(lines).encode(),
                    has_header=False,
                    separator=self._separator,
                    schema=dict.fromkeys(table.header, pl.String),
                )
                yield table.finished(cells, range(self._next_line, self._next_line + len(lines)))
                self._next_line += len(lines)
            else:
                yield from table.gathered(self.rows(lines, len(lines)))

    def _take(self, most: int) -> list[str]:
        lines, characters = [], 0
        for line in islice(self._lines, most):
            lines.append(line)
            if (characters := characters + len(line)) > BATCH_CHARACTERS:
                break
        return lines
