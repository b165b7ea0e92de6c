"""What the agency decides: its shifts, the harm of each offence, and the weekly cap."""

import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator
from sqlalchemy.orm import Session

from beatcast.domain import Strict, Text, fold
from beatcast.patrol.problem import LONGEST_VISIT
from beatcast.store.patrol import StoredRules

Clock = Annotated[str, StringConstraints(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]
ShiftName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=30, pattern=r"^[^\x00]*$"),
]

# Sentence lengths would weigh a homicide at thousands of thefts, and plans would chase single
# deaths. These keep the order of such indices, on a shorter scale. The first match counts.
PRESET_WEIGHTS = {
    r"homicide|murder|manslaughter": 30,
    r"shoot|kidnap|(assault|battery).*(weapon|agg|felony)|(agg|felony).*(assault|battery)": 10,
    r"robber|carjack": 8,
    r"arson": 5,
    r"burglar|break\w* (and|&) enter": 4,
    r"assault|battery|violen": 3,
    r"from|f/": 1,
    r"(vehicle|auto|car) theft|theft of (a )?(motor|vehicle)|stolen (vehicle|car)": 2,
}


class Shift(Strict):
    """By the clock on the wall. One that ends at or before its start runs over midnight."""

    name: ShiftName
    start: Clock
    end: Clock


class Rules(Strict):
    shifts: list[Shift] = Field(
        [
            Shift(name="Day", start="06:00", end="14:00"),
            Shift(name="Evening", start="14:00", end="22:00"),
            Shift(name="Night", start="22:00", end="06:00"),
        ],
        min_length=1,
        max_length=12,
    )
    weights: dict[Text, Annotated[float, Field(ge=0, le=10_000)]] = Field(
        {}, description="By offence group. One that is left out has its preset."
    )
    weekly_cap: int = Field(180, ge=LONGEST_VISIT, le=10_080, description="Minutes at one place.")
    km_per_hour: int = Field(25, ge=3, le=100)
    version: int = Field(0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({fold(shift.name) for shift in self.shifts}) < len(self.shifts):
            raise ValueError("Two shifts have the same name")
        return self

    def weight_of(self, group: str) -> float:
        presets = (w for words, w in PRESET_WEIGHTS.items() if re.search(words, fold(group)))
        return self.weights.get(group, next(presets, 1))


def get_rules(session: Session) -> Rules:
    stored = session.get(StoredRules, 1)
    return Rules.model_validate(stored.content if stored else {})
