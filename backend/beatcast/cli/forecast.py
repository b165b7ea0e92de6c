"""The forecast command."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, get_args

import click

from beatcast.cli.common import OutputFile, operator_gate, say, step_printer, write_private
from beatcast.disclosure.policy import Permission
from beatcast.domain import CELL_METRES, ForecastRequest, MethodName, Placement
from beatcast.errors import Refusal


@click.command()
@click.option(
    "--offence",
    metavar="LABEL",
    help="An offence or group. Default: all but the sensitive and police-initiated.",
)
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="The period's first day. Default: the day after the data ends.",
)
@click.option("--days", default=7, show_default=True, help="The period's length.")
@click.option(
    "--method", type=click.Choice(get_args(MethodName)), default="auto", show_default=True
)
@click.option(
    "--cell",
    default=CELL_METRES,
    show_default=True,
    help="The side of a cell and a box, in metres.",
)
@click.option("--coverage", type=float, help="Per cent of the area inside boxes. Default: 1.")
@click.option("--boxes", type=int, help="The number of boxes, in place of --coverage.")
@click.option(
    "--placement",
    type=click.Choice(get_args(Placement)),
    default="free",
    show_default=True,
    help="Whether boxes may leave the grid lines.",
)
@click.option("--output", type=OutputFile(), help="A CSV with a row per cell.")
@click.option("--hotspots", type=OutputFile(), help="A GeoJSON of the ranked boxes.")
@click.option("--publish", is_flag=True, help="Show it to supervisors.")
def forecast(
    as_of: datetime | None,
    output: Path | None,
    hotspots: Path | None,
    publish: bool,
    **options: Any,
) -> None:
    """Forecast where incidents will be, and store the result for the map."""
    from beatcast.disclosure import forecasts
    from beatcast_worker.tasks.forecast import make_forecast

    given = {name: value for name, value in options.items() if value is not None}
    if {"coverage", "boxes"} <= given.keys():
        raise Refusal("Give --coverage or --boxes, not both.")
    request = ForecastRequest(as_of=as_of and as_of.date(), **given)
    with operator_gate() as gate:
        session, order = gate.open(Permission.RUN_FORECASTS), forecasts.order(gate, request)
        made = make_forecast(session, order, gate.caller.name, step_printer())
        if publish:
            forecasts.set_published(gate, made.id, True)
        if output:
            write_private(output, forecasts.export_cells(gate, made.id))
        if hotspots:
            write_private(hotspots, json.dumps(forecasts.export_hotspots(gate, made.id)).encode())
        detail = forecasts.forecast_detail(gate, made.id)
    for note in detail.notes:
        say(note)
    share = sum(box.expected for box in detail.boxes) / (detail.total or 1)
    click.echo(
        f"{detail.offence or 'All offences'}, {detail.origin} to "
        f"{detail.origin + timedelta(days=detail.days - 1)}: {detail.total:,.1f} expected "
        f"by the method {detail.chosen_method}, {share:.0%} of them "
        f"in {len(detail.boxes)} boxes of {detail.cell} m."
    )
    for box in detail.boxes[:5]:
        place = box.name or f"{box.centre[0]}, {box.centre[1]}"
        click.echo(f"  {box.rank}. {place}: {box.probability:.0%} chance of at least one")


COMMANDS = (forecast,)
