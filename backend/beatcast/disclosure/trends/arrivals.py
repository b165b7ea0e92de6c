"""Measures how late reports arrive, to tell which days are not all in."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
from sqlalchemy.orm import Session

from beatcast.analysis.arrays import Floats
from beatcast.analysis.completeness import LONGEST_DELAY, Completeness, shares_in
from beatcast.analysis.coverage import reporting_days
from beatcast.analysis.periods import DAY, Span, periods
from beatcast.store.agency import data_span, get_agency
from beatcast.store.incidents import Selection
from beatcast.store.trends import count_by_delay, count_by_period

SAMPLE_DAYS = 120
# An offence's own delays are joined by this many of all offences, which matters to a rare one.
BORROWED = 10


class Arrivals:
    def __init__(self, session: Session, visible: Selection) -> None:
        agency = get_agency(session)
        self.data, self.by_month, self._today = data_span(session), agency.by_month, agency.today()
        # Only incidents this old have had the time to be reported late.
        self._longest = min(LONGEST_DELAY, self.data.days // 3)
        last = self.data.last - timedelta(days=self._longest)
        sample = Span(max(self.data.first, last - timedelta(days=SAMPLE_DAYS - 1)), last)
        counts = count_by_delay(session, replace(visible, first_day=sample.first, last_day=last))
        self.month_only_share = int(counts.filter("by_month")["count"].sum()) / max(
            1, int(counts["count"].sum())
        )
        self._delays = counts.filter(~pl.col("by_month"), pl.col("delay") <= self._longest)
        if self.by_month:
            self._reporting = self._reporting_months(session, visible)
            return
        self._reporting = np.ones(self.data.days)
        silent = [day for day in agency.missing_days if self.data.first <= day <= self.data.last]
        self._reporting[[(day - self.data.first).days for day in silent]] = 0
        due = self._delays.filter(delay=0)["count"].sum() / sample.days
        newest = replace(visible, first_day=self.data.last, last_day=self.data.last)
        if due:
            came = count_by_period(session, newest, [self.data.last])["count"].sum()
            self._reporting[-1] = min(1, float(came) / float(due))

    @property
    def last_full_day(self) -> date:
        """The data's last day, unless that day or its month had plainly only begun."""
        if self._reporting[-1] >= 0.5 and self.data.last < self._today:
            return self.data.last
        return (self.data.last.replace(day=1) if self.by_month else self.data.last) - DAY

    def of(self, selection: Selection) -> Completeness:
        if self.by_month or self._delays.is_empty():
            return Completeness(self.data, self._reporting, selection.weekdays)
        offence, delay, count = self._delays["offence_id", "delay", "count"].to_numpy().T
        weights = count * (np.isin(offence, selection.offence_ids) + BORROWED / count.sum())
        shares = shares_in(self._reporting, np.bincount(delay.clip(0), weights).astype(float))
        return Completeness(self.data, shares, selection.weekdays)

    def _reporting_months(self, session: Session, visible: Selection) -> Floats:
        months = periods(self.data, "month")
        found = count_by_period(
            session, visible, [*(m.first for m in months), self.data.last + DAY]
        )
        found = found.filter(pl.col("period").is_between(0, len(months) - 1))
        counts = np.bincount(found["period"], found["count"], len(months))
        shares = reporting_days(counts.astype(np.int64)).astype(float)
        # The export may have been cut in the middle of its last month.
        if len(months) > 1 and (due := counts[-4:-1].mean()):
            shares[-1] = min(1, counts[-1] / due)
        return np.repeat(shares, [month.days for month in months])[: self.data.days]
