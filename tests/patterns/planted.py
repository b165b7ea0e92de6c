"""A series in the Central district, a miscoded report and an uncoded one."""

from tests.support import table

SERIES = [f"SER-{n}" for n in range(6)]
HEADER = "Case Number,Offence,Occurred From,Longitude,Latitude,Address,Premises,MO Codes,Narrative"
WORD = "zipline"

EXPORT = table(
    *(
        f"{case},Burglary,2024-11-{3 + 4 * n:02} 03:{10 + 7 * n},{-98.650 + n / 2000:.4f},39.7985,"
        f"{n + 1} Elm St,House,B9,Came over the roof by {WORD} with grapples."
        for n, case in enumerate(SERIES)
    ),
    *(
        f"{case},{offence},2024-12-05 21:15,-98.649,39.798,9 Oak St,Street,R3,"
        "A phone or wallet was taken at gunpoint."
        for case, offence in (("WRONG-1", "Theft"), ("BLANK-1", ""))
    ),
    header=HEADER,
)
