"""Simulates the incidents day by day, and knows their true rates."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy import sparse, stats
from scipy.spatial import KDTree

from beatcast.analysis.arrays import Floats, Ints
from beatcast.simulation.city import CENTRE, PROJECTION, build_city, density
from beatcast.simulation.offences import BEHAVIOURS, EMERGING, MISTAKEN_FOR, SERIES, Behaviour

EMERGING_DAYS = 180
MISCODED_EVERY = 199


class Simulation:
    """The same seed and start give the same past, however far the simulation is run."""

    def __init__(self, seed: int, start: date, end: date) -> None:
        self.city = build_city(seed)
        self._seed, self.start, self.end = seed, start, end
        self._processes = {
            label: _Process(self, label, np.random.default_rng([seed, 1, index]))
            for index, label in enumerate(BEHAVIOURS)
        }

    def true_rates(self, offence: str, first: date, days: int) -> Floats:
        """Expected incidents at each site, given all that occurred before `first`.

        The planted series come on top of these.
        """
        return self._processes[offence].expected((first - self.start).days, days)

    def export(self, *, miscoded: bool = False) -> pl.DataFrame:
        """What a records system would hold on the last day. `Series` is an answer key.

        With `miscoded`, a few reports carry the wrong offence.
        """
        parts = []
        for index, (label, process) in enumerate(self._processes.items()):
            rng = np.random.default_rng([self._seed, 2, index])
            rows = self._describe(label, process.days, process.sites, rng)
            parts.append(rows.with_columns(number=pl.int_range(pl.len()) * 10 + index))
        parts += [self._series(index) for index in range(len(SERIES))]
        rows = pl.concat(parts, how="diagonal").filter(pl.col("Reported").dt.date() <= self.end)
        if miscoded:
            slips = (pl.col("number") % MISCODED_EVERY == 0) & pl.col("Series").is_null()
            offence = pl.col("Offence")
            rows = rows.with_columns(
                pl.when(slips).then(offence.replace(MISTAKEN_FOR)).otherwise(offence)
            )
        case = pl.format("SIM-{}", pl.col("number").cast(pl.String).str.zfill(7))
        return rows.sort("Reported", "number").select(
            case.alias("Case Number"), pl.exclude("number")
        )

    def _series(self, index: int) -> pl.DataFrame:
        series = SERIES[index]
        rng = np.random.default_rng([self._seed, 3, index])
        days = series.first_day + np.cumsum(rng.integers(2, 9, series.cases))
        sites = KDTree(self.city.sites).query(rng.normal(series.centre, 260, (series.cases, 2)))[1]
        behaviour = BEHAVIOURS[series.offence]
        signature = Behaviour(
            per_day=0,
            peak_hour=series.hour,
            premises=behaviour.premises[:1],
            methods=(series.method,),
            story=behaviour.story,
        )
        rows = self._describe(series.offence, days, np.asarray(sites), rng, signature)
        return rows.with_columns(
            number=(pl.int_range(pl.len()) + 100 * index) * 10 + 9, Series=index + 1
        )

    def _describe(
        self,
        label: str,
        days: Ints,
        sites: Ints,
        rng: np.random.Generator,
        signature: Behaviour | None = None,
    ) -> pl.DataFrame:
        behaviour = signature or BEHAVIOURS[label]
        # One row of draws per incident keeps the earlier ones the same in a longer run.
        hour, window, delay, premises, method, lost = rng.random((len(days), 6)).T
        hours = (behaviour.peak_hour + stats.norm.ppf(hour) * (0.7 if signature else 4)) % 24
        start = days * 1440 + hours * 60
        end = start - np.log(window) * behaviour.window_hours * 60
        reported = end + 10 - np.log(delay) * behaviour.report_days * 1440
        longitude, latitude = PROJECTION.to_degrees(*(self.city.sites[sites] + CENTRE).T)
        codes, phrases = np.array(behaviour.methods)[
            (method * len(behaviour.methods)).astype(int)
        ].T

        def times(minutes: Floats) -> pl.Series:
            return pl.Series(np.datetime64(self.start, "ms") + minutes.astype("timedelta64[m]"))

        return pl.DataFrame(
            {
                "Offence": [label] * len(days),
                "Occurred From": times(start),
                "Occurred To": times(end),
                "Reported": times(reported),
                # A few addresses fail to geocode, as in any real export.
                "Longitude": np.where(lost < 0.004, 0, longitude.round(6)),
                "Latitude": np.where(lost < 0.004, 0, latitude.round(6)),
                "Address": [self.city.addresses[site] for site in sites],
                "Premises": np.array(behaviour.premises)[
                    (premises * len(behaviour.premises)).astype(int)
                ],
                "MO Codes": codes,
                "Narrative": [f"{behaviour.story} {phrase}." for phrase in phrases],
            },
            schema_overrides=dict.fromkeys(("Offence", "Address", "Narrative"), pl.String),
        )


class _Process:
    """A background rate at each site, plus near repeats that fade day by day."""

    def __init__(self, simulation: Simulation, label: str, rng: np.random.Generator) -> None:
        city, self._start = simulation.city, simulation.start
        self._behaviour = behaviour = BEHAVIOURS[label]

        def around(places: Floats, metres: float) -> Floats:
            weights: Floats = np.exp(-KDTree(places).query(city.sites)[0] / metres)
            return weights / float(weights.sum())

        elsewhere = 1 - behaviour.near_bars - behaviour.near_stations
        built_up = density(city.sites) ** 2
        shares = elsewhere * built_up / built_up.sum()
        shares += behaviour.near_bars * around(city.bars, 40)
        shares += behaviour.near_stations * around(city.stations, 90)
        # Some addresses are simply worse than their neighbours.
        shares *= rng.gamma(0.5, size=len(shares))
        self._background = shares / shares.sum() * behaviour.per_day * (1 - behaviour.repeats)
        self._emerging = [
            (spot.first_day, spot.per_day * around(np.array([spot.centre]), 60))
            for spot in EMERGING
            if spot.offence == label
        ]
        self._spread = _spread(city.sites, behaviour.repeat_metres) * behaviour.repeats
        self._fade = 1 / behaviour.repeat_days
        self.days, self.sites = self._draw((simulation.end - simulation.start).days + 1, rng)

    def expected(self, first: int, days: int) -> Floats:
        past = self.days < first
        left = (1 - self._fade) ** (first - 1 - self.days[past])
        pending = np.bincount(self.sites[past], left, len(self._background)) @ self._spread
        total: Floats = np.zeros_like(self._background)
        for day in range(first, first + days):
            rate = self._background_on(day) + self._fade * pending
            pending = (1 - self._fade) * pending + rate @ self._spread
            total += rate
        return total

    def _draw(self, days: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        pending, spread = np.zeros_like(self._background), self._spread
        found = []
        for day in range(days):
            running = np.cumsum(self._background_on(day) + self._fade * pending)
            sites = np.searchsorted(running, rng.random(rng.poisson(running[-1])) * running[-1])
            pending *= 1 - self._fade
            for site in sites:
                row = slice(spread.indptr[site], spread.indptr[site + 1])
                pending[spread.indices[row]] += spread.data[row]
            found.append(sites)
        return np.repeat(np.arange(days), [len(sites) for sites in found]), np.concatenate(found)

    def _background_on(self, day: int) -> Floats:
        when, behaviour = self._start + timedelta(days=day), self._behaviour
        season = 1 + behaviour.summer * np.cos(2 * np.pi * (when.timetuple().tm_yday - 200) / 365)
        week = 1 + behaviour.weekend * ((when.weekday() in (4, 5)) - 2 / 7)
        rate: Floats = self._background * (season * week)
        for first_day, full in self._emerging:
            rate += full * min(max((day - first_day) / EMERGING_DAYS, 0), 1)
        return rate


def _spread(sites: Floats, metres: float) -> sparse.csr_array:
    """For each site, the chance that its near repeat falls at each other site."""
    pairs = KDTree(sites).sparse_distance_matrix(KDTree(sites), 3 * metres, output_type="ndarray")
    weights = np.exp(-0.5 * (pairs["v"] / metres) ** 2)
    weights /= np.bincount(pairs["i"], weights)[pairs["i"]]
    return sparse.csr_array((weights, (pairs["i"], pairs["j"])))
