"""Encrypts and digests rows, so that nothing protected reaches the database in clear."""

import re

import polars as pl

from beatcast.domain import ColumnRole as Role
from beatcast.ingest.files.table import LINE, PROBLEM
from beatcast.ingest.reading.layout import Layout
from beatcast.ingest.reading.rows import TIMES
from beatcast.ingest.reading.values import squash
from beatcast.store.incidents import FIELD_SEPARATOR
from beatcast.store.vault import Vault

# Portals renumber these at each export, which changes no case.
ROW_NUMBERS = re.compile(r"(esri|ogc)?(objectid|oid|fid)\d?|row(id|number|no)?|cartodbid|globalid")


def encrypted(vault: Vault, text: pl.Series) -> pl.Series:
    values = text.cast(pl.Binary).to_list()
    return pl.Series([value and vault.encrypt(value) for value in values], dtype=pl.Binary)


def case_keys(vault: Vault, identity: pl.Series) -> pl.Series:
    keys = [value and vault.digest(value).hex() for value in identity.to_list()]
    return pl.Series(keys, dtype=pl.String)


def digests(vault: Vault, text: pl.Series) -> pl.Series:
    values = [int.from_bytes(vault.digest(value)[:8]) >> 1 for value in text.to_list()]
    return pl.Series(values, dtype=pl.Int64)


def protect(vault: Vault, batch: pl.DataFrame, rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Swaps the protected text for its ciphertext, and adds what is derived from it."""
    kept = _kept_columns(batch, rows, layout)
    fields = [pl.lit(f"{name}{FIELD_SEPARATOR}") + pl.lit(values) for name, values in kept.items()]
    narrative = FIELD_SEPARATOR + pl.col("narrative")
    telling = [
        pl.lit(kept[name])
        for name in sorted(kept, key=squash)
        if not ROW_NUMBERS.fullmatch(squash(name)) and name != layout.columns.get(Role.ID)
    ]
    facts: list[str | pl.Expr] = [
        "offence_id",
        pl.col("occurred").dt.epoch(),
        "longitude",
        "latitude",
        "address",
    ]
    rest: list[str | pl.Expr] = [
        *(pl.col(role).dt.epoch() for role in TIMES),
        "premises",
        "mo",
        "narrative",
        "unfounded",
    ]
    texts = rows.select(
        details=pl.concat_str(narrative, *fields, separator=FIELD_SEPARATOR, ignore_nulls=True),
        content=_joined(facts),
        whole=pl.concat_str(_joined(facts + rest), *telling, separator="|", ignore_nulls=True),
    )
    streets = rows["street"].drop_nulls().unique()
    street_keys = (digests(vault, streets) % 2**15).cast(pl.Int16)
    return rows.with_columns(
        address=encrypted(vault, rows["address"]),
        details=encrypted(vault, texts["details"].replace("", None)),
        content=digests(vault, texts["content"]),
        digest=digests(vault, texts["whole"]),
        street_key=pl.col("street").replace_strict(streets, street_keys, return_dtype=pl.Int16),
    ).drop("street", "narrative")


def _joined(columns: list[str | pl.Expr]) -> pl.Expr:
    values = [pl.col(column) if isinstance(column, str) else column for column in columns]
    return pl.concat_str([value.cast(pl.String).fill_null("") for value in values], separator="|")


def _kept_columns(batch: pl.DataFrame, rows: pl.DataFrame, layout: Layout) -> dict[str, pl.Series]:
    """The unmapped columns, and mapped values that the record does not hold in full."""
    # The id is among them because it may yet turn out not to be one.
    mapped = {name for role, name in layout.columns.items() if role not in (Role.ID, Role.STATUS)}
    kept = {name: batch[name] for name in batch.columns if name not in {*mapped, LINE, PROBLEM}}
    unread = {role: rows[f"{role}_problem"].is_not_null() for role in TIMES}
    unread[Role.OCCURRED_TO] |= (rows["occurred_to"] < rows["occurred"]).fill_null(False)
    for role in (Role.LONGITUDE, Role.LATITUDE, Role.POINT):
        unread[role] = rows["longitude"].is_null()
    for role, flags in unread.items():
        if name := layout.columns.get(role):
            kept[name] = batch[name].set(~flags, None)
    return kept
