"""Every table, for migrations and key rotation."""

from beatcast.store import (  # noqa: F401
    agency,
    audit,
    backtests,
    calendars,
    feeds,
    forecasts,
    imports,
    incidents,
    jobs,
    layers,
    offences,
    places,
    uploads,
    users,
    vault,
)
from beatcast.store.database import Base

metadata = Base.metadata
