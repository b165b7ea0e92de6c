"""Comparisons of methods on the past."""

from fastapi import APIRouter

from beatcast.disclosure.forecasting import backtests, replays
from beatcast.domain import Day, Id
from beatcast.web.identity import SignedIn

router = APIRouter()


@router.get("/backtests")
def list_backtests(gate: SignedIn) -> list[backtests.BacktestEntry]:
    return backtests.list_backtests(gate)


@router.post("/backtests", status_code=202)
def start_backtest(gate: SignedIn, body: backtests.BacktestRequest) -> backtests.BacktestEntry:
    return backtests.start_backtest(gate, body)


@router.get("/backtests/{backtest_id}")
def get_backtest(gate: SignedIn, backtest_id: Id) -> backtests.BacktestDetail:
    return backtests.backtest_detail(gate, backtest_id)


@router.post("/backtests/{backtest_id}/cancel", status_code=204)
def cancel_backtest(gate: SignedIn, backtest_id: Id) -> None:
    backtests.cancel_backtest(gate, backtest_id)


@router.get("/trials/{trial_id}/replay")
def replay_a_period(gate: SignedIn, trial_id: Id, origin: Day) -> replays.Replayed:
    return replays.replay(gate, trial_id, origin)


@router.get("/trials/{trial_id}/errors")
def map_the_errors(gate: SignedIn, trial_id: Id) -> list[replays.CellError]:
    return replays.notable_errors(gate, trial_id)
