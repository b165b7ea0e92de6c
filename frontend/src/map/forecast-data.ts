/** Finds the forecast that the view asks for, and has it made if there is none. */

import type { View } from "../address";
import { useSlowLoad, type Wait } from "../analysis";
import { get, send } from "../api";
import { addDays } from "../dates";
import { period } from "../format";
import { methodName } from "../methods";
import { may, useOverview } from "../session";
import type { Cell, Job, Position } from "../types";

export interface ForecastEntry {
  id: number;
  offence: string | null;
  origin: string;
  days: number;
  method: string;
  cell: number;
  coverage: number;
  placement: string;
  made_at: string;
  published: boolean;
  published_at: string | null;
  outdated: boolean;
  unexplained: string | null;
}

export interface Outcome {
  last_day: string;
  incidents: number;
  hits: number;
}

interface Box {
  rank: number;
  name: string | null;
  centre: Position;
  ring: Position[];
  expected: number;
  probability: number;
}

export interface Forecast extends ForecastEntry {
  total: number;
  average: number;
  findings: string[];
  notes: string[];
  outcome: Outcome | null;
  track_record: {
    backtest: number;
    periods: number;
    last_day: string;
    hit_rate: number;
    count_hit_rate: number;
  } | null;
  boxes: Box[];
  cells: Cell[];
  saved: ForecastEntry[];
}

export const periodOf = ({ origin, days }: ForecastEntry) =>
  period(origin, addDays(origin, days - 1));

export const describeForecast = (entry: ForecastEntry) =>
  [
    entry.offence ?? "All offences",
    periodOf(entry),
    methodName(entry.method),
    entry.published && "published",
    entry.outdated && "out of date",
  ]
    .filter(Boolean)
    .join(" · ");

export const settingsOf = (forecast: ForecastEntry): View => ({
  forecast: String(forecast.id),
  offence: forecast.offence ?? "",
  start: forecast.origin,
  days: String(forecast.days),
  method: forecast.method === "auto" ? "" : forecast.method,
  cell: forecast.cell === 150 ? "" : String(forecast.cell),
  coverage: String(Number(forecast.coverage.toPrecision(2))),
  placement: forecast.placement === "free" ? "" : forecast.placement,
});

export function useForecast(state: View, active: boolean) {
  const { by_month } = useOverview();
  const { offence, start, method, cell, coverage, placement } = state;
  const request = {
    offence,
    as_of: start,
    days: state.days ?? (by_month ? 28 : 7),
    method,
    cell,
    coverage,
    placement,
  };

  async function make(wait: Wait, signal: AbortSignal): Promise<number | undefined> {
    // Typing a date passes through other dates, none of which should start a job.
    await new Promise((resolve) => setTimeout(resolve, 250));
    if (signal.aborted) return;
    const { forecast, job } = await send<{ forecast: number; job?: Job }>(
      "POST",
      "/forecasts",
      request,
    );
    return job ? (await wait(job)).forecast : forecast;
  }

  async function load(wait: Wait, signal: AbortSignal): Promise<Forecast | null> {
    const saved = await get<ForecastEntry[]>("/forecasts");
    let id = saved.find((entry) => String(entry.id) === state.forecast)?.id;
    id ??= may("run_forecasts") ? await make(wait, signal) : saved[0]?.id;
    if (id === undefined) return null;
    const [forecast, cells] = await Promise.all([
      get<Forecast>(`/forecasts/${id}`),
      get<Cell[]>(`/forecasts/${id}/cells`),
    ]);
    return {
      ...forecast,
      cells,
      saved: saved.some((entry) => entry.id === id) ? saved : [forecast, ...saved],
    };
  }

  return useSlowLoad(active ? JSON.stringify([state.forecast, request]) : null, load);
}
