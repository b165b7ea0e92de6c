/** The layer of past counts per cell. */

import { useMemo } from "preact/hooks";
import { addDays, counted, period, placeName, whole } from "../format";
import { useGet } from "../hooks";
import { useOverview } from "../session";
import type { Cell, Position } from "../types";
import { Awaited, Progress } from "../ui/feedback";
import { Input, Segments } from "../ui/forms";
import { Figure } from "../ui/layout";
import { ExportButton, OffenceSelect, Ranking } from "./parts";
import { asText } from "./state";
import { type Context, colourOf, type LayerView, makeScale } from "./view";

interface Counts {
  side: number;
  total: number;
  unlocated: number;
  cells: Cell[];
  busiest: { name: string | null; centre: Position; count: number }[];
}

const LADDERS = [
  [1, 2, 3, 4, 5, 6],
  [1, 2, 3, 5, 10, 20],
  [1, 3, 5, 10, 25, 50],
  [1, 5, 10, 25, 50, 100],
  [1, 10, 25, 50, 100, 250],
  [1, 25, 50, 100, 250, 1000],
];
const PRESETS: Record<string, number> = { "7 days": 7, "28 days": 28, "1 year": 365 };

/** The lowest ladder whose top step holds at most one cell in 200. Cells come highest first. */
function ladderFor(cells: Cell[]): number[] {
  const high = cells[Math.floor(cells.length / 200)]?.value ?? 0;
  return LADDERS.find((steps) => high <= Math.max(...steps) * 1.5) ?? (LADDERS.at(-1) as number[]);
}

export function usePastLayer(
  { state, change, spec, visit }: Context,
  active: boolean,
): LayerView & { span: [string, string] } {
  const overview = useOverview();
  const [earliest, latest] = [overview.first_day ?? "", overview.last_day ?? ""];
  const lastDays = (days: number, end = latest) =>
    [addDays(end, 1 - days), earliest].sort()[1] as string;
  const to = state.to ?? latest;
  const from = state.from ?? lastDays(365, to);
  const filter = { offence: state.offence, first_day: from, last_day: to };
  const loaded = useGet<Counts>(active ? "/counts/cells" : null, filter);
  const counts = loaded.data;

  const drawn = useMemo(() => {
    if (!counts) return { data: {} };
    const title = `Incidents per ${counts.side} m square`;
    const scale = makeScale(title, ladderFor(counts.cells), spec.scales.counts, whole);
    const cells = counts.cells.map(({ ring, value }) => ({
      ring,
      colour: colourOf(scale, value),
      tip: counted(value, "incident"),
    }));
    return { scale, data: { cells } };
  }, [counts, spec]);

  const starts = {
    ...Object.fromEntries(Object.entries(PRESETS).map(([name, days]) => [name, lastDays(days)])),
    All: earliest,
  };
  const controls = (
    <>
      <OffenceSelect
        all="All offences"
        value={state.offence}
        onValue={(offence) => change({ offence, forecast: "" })}
      />
      <div class="stack tight">
        <div class="pair">
          <Input
            label="From"
            type="date"
            min="1900-01-01"
            value={from}
            onValue={(value) => change({ from: value })}
          />
          <Input
            label="To"
            type="date"
            min="1900-01-01"
            value={to}
            onValue={(value) => change({ to: value })}
          />
        </div>
        <Segments
          label="Period, up to the end of the data"
          choices={Object.keys(starts).map((name) => [name, name])}
          value={
            Object.entries(starts).findLast(([, start]) => start === from && to === latest)?.[0] ??
            ""
          }
          onValue={(name) => change({ from: (starts as Record<string, string>)[name], to: latest })}
        />
      </div>
      {counts && (
        <section class="stack tight divided" aria-label="Counts">
          <Figure value={whole(counts.total)}>incidents, {period(from, to)}</Figure>
          <p class="muted small">
            {counts.unlocated
              ? `${whole(counts.unlocated)} of them have no usable place, and are not on the map.`
              : "All of them are on the map."}
            {to > latest && " The period runs past the end of the data."}
          </p>
          <ExportButton
            filter={filter}
            about={`${state.offence ?? "All offences"}, ${period(from, to)}`}
          />
        </section>
      )}
      {counts && counts.busiest.length > 0 && (
        <Ranking
          title="Busiest squares"
          unit="Incidents"
          items={counts.busiest.map(({ name, centre, count }) => ({
            name: placeName(name, centre),
            figure: whole(count),
            isCurrent: asText(centre) === state.at,
            onClick: () => visit(centre),
          }))}
        />
      )}
    </>
  );
  let message = null;
  if (loaded.loading) message = <Progress step="Counting" />;
  else if (loaded.error) message = <Awaited of={loaded}>{() => null}</Awaited>;
  else if (!counts?.total) message = "No incidents match. Try a longer period or another offence.";
  return { ...drawn, controls, message, span: [from, to] };
}
