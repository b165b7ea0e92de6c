"""CSV in which text stays text when a spreadsheet opens it."""

import polars as pl


def safe_csv(table: pl.DataFrame) -> bytes:
    table = table.with_columns(
        _defused(table[name]) for name in table.select(pl.col(pl.String)).columns
    )
    header = pl.DataFrame([_defused(pl.Series(table.columns)).to_list()], orient="row")
    return (header.write_csv(include_header=False) + table.write_csv(include_header=False)).encode()


def _defused(text: pl.Series) -> pl.Series:
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    marked = text.str.replace_all(
        r"(^|[;\t\r\n])([\s\"]*[=+@\-\uff1d\uff0b\uff0d\uff20])", "${1}'${2}"
    )
    is_number = text.str.contains(r"^[-+]?\d+([.,]\d+)?$").fill_null(False)
    return text.zip_with(is_number, marked)
