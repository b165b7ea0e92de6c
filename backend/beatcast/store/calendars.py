"""Daily weather and planned events."""

from datetime import date

from sqlalchemy.orm import Mapped, mapped_column

from beatcast.store.database import Base


class Weather(Base):
    __tablename__ = "weather"

    day: Mapped[date] = mapped_column(primary_key=True)
    high_celsius: Mapped[float | None]
    low_celsius: Mapped[float | None]
    rain_mm: Mapped[float | None]


class CalendarEvent(Base):
    __tablename__ = "calendar_events"

    day: Mapped[date] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    longitude: Mapped[float | None]
    latitude: Mapped[float | None]
