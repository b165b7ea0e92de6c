"""What the tools read from a report: its hour, its MO codes, and the words of its narrative."""

import zlib
from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from beatcast.findings.codes import codes_in

# Words are kept only as numbers below this, so that a model's size has a limit.
WORD_SLOTS = 2**16
# The middle of a longer window says little about the hour.
LONGEST_WINDOW_HOURS = 12

NARRATIVES_AT_ONCE = 10_000
WORD = r"\p{L}{3,}"


def with_clock(reports: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Adds the `window`'s length in hours, and the local `hour` and `weekday` of its middle."""
    length = pl.col("end") - pl.col("start")
    middle = (pl.col("start") + length / 2).dt.convert_time_zone(zone).dt.replace_time_zone(None)
    window = length.dt.total_minutes() / 60
    return reports.with_columns(window=window, middle=middle).with_columns(
        hour=pl.col("middle").dt.hour() + pl.col("middle").dt.minute() / 60,
        weekday=pl.when(~pl.col("by_month")).then(pl.col("day").dt.weekday()),
    )


def known_hour() -> pl.Expr:
    """From 0 to 23, or null."""
    return pl.when(pl.col("window") <= LONGEST_WINDOW_HOURS).then(pl.col("hour").cast(pl.Int64))


def premises_of(reports: pl.DataFrame) -> pl.DataFrame:
    """Pairs of `row` and `token`, as the next two functions give."""
    return _numbered(reports["premises"].str.to_lowercase()).drop_nulls()


def codes_of(reports: pl.DataFrame) -> pl.DataFrame:
    values = reports["mo"].drop_nulls().unique().to_list()
    pairs = [(value, code) for value in values for code in codes_in(value)]
    codes = pl.DataFrame(pairs, {"token": pl.String, "code": pl.String}, orient="row")
    found = _numbered(reports["mo"]).join(codes, "token", maintain_order="left")
    return found.select("row", token=pl.col("code"))


def words_of(reports: pl.DataFrame, skip: Callable[[str], bool] | None = None) -> pl.DataFrame:
    """Each word once for each narrative, as a number."""
    narratives = _numbered(reports["narrative"]).drop_nulls()
    pair = pl.col("pair")
    parts = [pl.DataFrame(schema={"row": pl.Int32, "token": pl.Int32})]
    for part in narratives.iter_slices(NARRATIVES_AT_ONCE):
        texts = part.with_columns(pl.col("token").str.to_lowercase().str.extract_all(WORD))
        words = texts.explode("token").drop_nulls()
        kept = [word for word in words["token"].unique().to_list() if not (skip and skip(word))]
        slots = pl.DataFrame(
            {"token": kept, "slot": [zlib.crc32(word.encode()) % WORD_SLOTS for word in kept]},
            {"token": pl.String, "slot": pl.Int64},
        )
        pairs = words.join(slots, "token").select(pair=pl.col("row") * WORD_SLOTS + pl.col("slot"))
        distinct = pairs.select(pair.sort().unique(maintain_order=True))
        parts.append(
            distinct.select(row=pair // WORD_SLOTS, token=pair % WORD_SLOTS).cast(pl.Int32)
        )
    return pl.concat(parts)


def as_matrix(tokens: pl.DataFrame, rows: int, vocabulary: pl.Series) -> sparse.csr_array:
    """A 1 where a row has a token. Tokens outside the vocabulary are left out."""
    columns = vocabulary.cast(tokens["token"].dtype).to_frame("token").with_row_index("column")
    known = tokens.join(columns, "token")
    at = known["row"].to_numpy().astype(np.int32), known["column"].to_numpy().astype(np.int32)
    return sparse.csr_array((np.ones(known.height, np.float32), at), (rows, len(vocabulary)))


def _numbered(values: pl.Series) -> pl.DataFrame:
    return values.to_frame("token").select(pl.int_range(pl.len()).alias("row"), "token")
