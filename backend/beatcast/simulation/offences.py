"""How each simulated offence behaves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Behaviour:
    per_day: float
    peak_hour: int
    # Shares of the background that gather around bars and around stations.
    near_bars: float = 0
    near_stations: float = 0
    # The summer's rise and the weekend's, as shares of the mean.
    summer: float = 0.15
    weekend: float = 0
    # Each incident sets off this many near repeats, at these typical distances and delays.
    repeats: float = 0.1
    repeat_metres: float = 110
    repeat_days: float = 8
    # Mean hours between the last time all was well and the discovery; 0 when witnessed.
    window_hours: float = 0
    report_days: float = 0.2
    premises: tuple[str, ...] = ("Street",)
    # Each code with its words in a narrative.
    methods: tuple[tuple[str, str], ...] = ()
    story: str = ""


BEHAVIOURS = {
    "Theft": Behaviour(
        per_day=13,
        peak_hour=15,
        near_bars=0.15,
        near_stations=0.3,
        report_days=1.2,
        premises=("Store", "Street", "Station", "Restaurant"),
        methods=(("T1", "from a shelf"), ("T2", "from a bag"), ("T3", "from a porch")),
        story="Property was taken",
    ),
    "Theft from vehicle": Behaviour(
        per_day=7,
        peak_hour=22,
        near_bars=0.15,
        near_stations=0.15,
        repeats=0.3,
        repeat_days=6,
        window_hours=6,
        report_days=0.8,
        premises=("Street", "Car park", "Driveway"),
        methods=(("V1", "through a broken window"), ("V2", "through an unlocked door")),
        story="A parked car was entered",
    ),
    "Burglary": Behaviour(
        per_day=3,
        peak_hour=11,
        weekend=-0.15,
        repeats=0.35,
        repeat_days=10,
        window_hours=7,
        report_days=0.6,
        premises=("House", "Apartment", "Store", "Garage"),
        methods=(
            ("B1", "by forcing the front door"),
            ("B2", "through a rear window"),
            ("B3", "through an unlocked door"),
        ),
        story="The building was entered",
    ),
    "Vehicle theft": Behaviour(
        per_day=2.5,
        peak_hour=1,
        near_stations=0.15,
        repeats=0.15,
        window_hours=8,
        premises=("Street", "Car park", "Driveway"),
        methods=(("M1", "with its keys"), ("M2", "after the ignition was forced")),
        story="A car was driven away",
    ),
    "Assault": Behaviour(
        per_day=4,
        peak_hour=23,
        near_bars=0.5,
        summer=0.25,
        weekend=0.5,
        premises=("Street", "Bar", "Apartment"),
        methods=(("A1", "with fists"), ("A2", "with a bottle"), ("A3", "with a knife")),
        story="An argument ended in an attack",
    ),
    "Robbery": Behaviour(
        per_day=2,
        peak_hour=21,
        near_bars=0.25,
        near_stations=0.3,
        weekend=0.25,
        repeats=0.25,
        premises=("Street", "Store", "Station"),
        methods=(("R1", "by force"), ("R2", "at knifepoint"), ("R3", "at gunpoint")),
        story="A phone or wallet was taken",
    ),
    "Domestic violence": Behaviour(
        per_day=1.5,
        peak_hour=20,
        weekend=0.3,
        repeats=0.3,
        repeat_metres=5,
        repeat_days=40,
        report_days=2,
        premises=("House", "Apartment"),
        methods=(("D1", "by a neighbour"), ("D2", "by the victim")),
        story="Officers were called",
    ),
    "Drug possession": Behaviour(
        per_day=2,
        peak_hour=17,
        near_stations=0.4,
        report_days=0,
        methods=(("N1", "during a traffic stop"), ("N2", "during a foot patrol")),
        story="Drugs were found",
    ),
}


# What a clerk may enter by mistake.
MISTAKEN_FOR = {"Burglary": "Theft", "Robbery": "Theft", "Vehicle theft": "Theft from vehicle"}


@dataclass(frozen=True)
class Series:
    """Cases by one hand: close in place and hour, with a method that no others have."""

    offence: str
    centre: tuple[int, int]
    first_day: int
    cases: int
    hour: int
    method: tuple[str, str]


SERIES = (
    Series("Burglary", (-1900, 900), 640, 9, 13, ("B7", "by drilling the patio door's lock")),
    Series("Robbery", (1300, 500), 870, 7, 5, ("R8", "by two people on a moped")),
    Series(
        "Burglary", (1300, 2100), 1030, 8, 3, ("B9", "through the roof, after cutting the alarm")
    ),
)


@dataclass(frozen=True)
class EmergingSpot:
    """A quiet place whose rate climbs for half a year, to `per_day` more incidents."""

    offence: str
    centre: tuple[int, int]
    first_day: int
    per_day: float


EMERGING = (
    EmergingSpot("Theft from vehicle", (2700, 1500), 850, 0.6),
    EmergingSpot("Robbery", (-2200, -1500), 900, 0.25),
)
