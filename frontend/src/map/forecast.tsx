/** The forecast layer: risk per cell, and the ranked hotspot boxes. */

import { useMemo } from "preact/hooks";
import { send, url } from "../api";
import { addDays, capital, percent, period, placeName, rounded } from "../format";
import { useAction } from "../hooks";
import { may, useOverview } from "../session";
import { Awaited, JobProgress, Notes, Problem, Progress } from "../ui/feedback";
import { type Choice, Input, Select } from "../ui/forms";
import { Figure } from "../ui/layout";
import { type Forecast, type ForecastEntry, settingsOf, useForecast } from "./forecast-data";
import { OffenceSelect, Ranking } from "./parts";
import { asText, type MapState } from "./state";
import { type Context, colourOf, type LayerView, makeScale } from "./view";

const TIMES_AVERAGE = [1, 2, 4, 8, 16, 32];
const PERIODS: Choice[] = [
  ["1", "1 day"],
  ["7", "1 week"],
  ["14", "2 weeks"],
  ["28", "4 weeks"],
  ["91", "13 weeks"],
];
const METHODS: Record<string, string> = {
  auto: "Automatic",
  mixture: "Learned mix of past patterns",
  kde: "Kernel density",
  count: "Last year's counts",
};

export const periodOf = ({ origin, days }: ForecastEntry) =>
  period(origin, addDays(origin, days - 1));

function including(choices: Choice[], value: string, label: string): Choice[] {
  return choices.some(([choice]) => choice === value) ? choices : [...choices, [value, label]];
}

function Saved({ forecast, change }: { forecast: Forecast } & Pick<Context, "change">) {
  const describe = (entry: ForecastEntry) =>
    [
      entry.offence ?? "All offences",
      periodOf(entry),
      entry.chosen_method,
      entry.published && "published",
      entry.outdated && "out of date",
    ]
      .filter(Boolean)
      .join(" · ");
  return (
    <Select
      label={may("run_forecasts") ? "Saved forecasts" : "Published forecast"}
      choices={forecast.saved.map((entry) => [String(entry.id), describe(entry)])}
      value={String(forecast.id)}
      onValue={(id) =>
        change(settingsOf(forecast.saved.find((entry) => String(entry.id) === id) ?? forecast))
      }
    />
  );
}

function Settings({ state, change, forecast }: Context & { forecast?: Forecast | null }) {
  const { last_day, by_month } = useOverview();
  const set = (changes: MapState) => change({ ...changes, forecast: "" });
  const days = state.days ?? (by_month ? "28" : "7");
  const cell = state.cell ?? "150";
  const sizes = ["100", "150", "250", "500"].map((side): Choice => [side, `${side} m`]);
  return (
    <>
      <OffenceSelect
        all="All offences"
        value={state.offence}
        onValue={(offence) => set({ offence })}
      />
      <div class="pair">
        <Input
          label="Starts"
          type="date"
          min="1990-01-01"
          value={state.start ?? addDays(last_day ?? "", 1)}
          onValue={(start) => set({ start })}
        />
        <Select
          label="Lasts"
          choices={including(PERIODS, days, `${days} days`)}
          value={days}
          onValue={(value) => set({ days: value })}
        />
      </div>
      <details>
        <summary>Method, boxes and saved forecasts</summary>
        <div class="stack tight">
          <Select
            label="Method"
            choices={Object.entries(METHODS)}
            value={state.method ?? "auto"}
            onValue={(method) => set({ method })}
          />
          <div class="pair">
            <Select
              label="Box side"
              choices={including(sizes, cell, `${cell} m`)}
              value={cell}
              onValue={(value) => set({ cell: value })}
            />
            <Select
              label="Boxes cover"
              choices={[...new Set(["0.5", "1", "2", "5", state.coverage ?? "1"])].map((share) => [
                share,
                `${share}% of the area`,
              ])}
              value={state.coverage ?? "1"}
              onValue={(coverage) => set({ coverage })}
            />
          </div>
          <Select
            label="Box placement"
            choices={[
              ["free", "Anywhere"],
              ["grid", "On the grid"],
            ]}
            value={state.placement ?? "free"}
            onValue={(placement) => set({ placement })}
          />
          {forecast && <Saved forecast={forecast} change={change} />}
        </div>
      </details>
    </>
  );
}

function Summary({
  forecast,
  reload,
  change,
}: { forecast: Forecast; reload: () => void } & Pick<Context, "change">) {
  const { boxes, total, published, id } = forecast;
  const action = useAction();
  const inBoxes = boxes.reduce((sum, box) => sum + box.expected, 0);
  const publish = () =>
    send("PUT", `/forecasts/${id}/published`, { published: !published }).then(reload);
  return (
    <section class="stack tight divided" aria-label="Forecast">
      <Figure value={rounded(total)}>incidents expected, {periodOf(forecast)}</Figure>
      <p>
        The boxes cover {percent(forecast.coverage / 100)} of the area and should hold{" "}
        <b>{percent(inBoxes / (total || 1))}</b> of them.
      </p>
      <Notes notes={forecast.notes} />
      {forecast.outdated && (
        <p class="notice warning">
          Out of date: records that it used have changed since.{" "}
          {may("run_forecasts") && (
            <button type="button" class="link" onClick={() => change({ forecast: "" })}>
              Run it again
            </button>
          )}
        </p>
      )}
      <p class="muted small">
        {METHODS[forecast.chosen_method] ?? capital(forecast.chosen_method)}.
        {!forecast.offence && " Sensitive and police-initiated offences are left out."}
        {published && " Published to supervisors."}
      </p>
      <div class="row small">
        <a class="link" href={url(`/forecasts/${id}/hotspots.geojson`)} download>
          Boxes (GeoJSON)
        </a>
        <a class="link" href={url(`/forecasts/${id}/cells.csv`)} download>
          Cells (CSV)
        </a>
        {may("run_forecasts") && (
          <button type="button" class="link" onClick={() => action.run(publish)}>
            {published ? "Withdraw" : "Publish"}
          </button>
        )}
      </div>
      <Problem text={action.error} />
    </section>
  );
}

export function useForecastLayer(
  context: Context,
  active: boolean,
): LayerView & { forecast?: Forecast | null } {
  const { state, change, spec, visit } = context;
  const { data: forecast, error, loading, job, reload } = useForecast(state, active);
  const drawn = useMemo(() => {
    if (!forecast) return { data: {} };
    const title = `Risk against the average ${forecast.cell} m square`;
    const scale = makeScale(title, TIMES_AVERAGE, spec.scales.risk, (times) => `${times}×`);
    const cells = forecast.cells.map(({ ring, value }) => ({
      ring,
      colour: colourOf(scale, Math.max(1, value / forecast.average)),
      tip: `${percent(1 - Math.exp(-value))} chance of an incident\n${rounded(value / forecast.average)} times the average`,
    }));
    const boxes = forecast.boxes.map((box) => ({
      ...box,
      tip: `Box ${box.rank}: ${placeName(box.name, box.centre)}\n${percent(box.probability)} chance of an incident`,
    }));
    const ranks = forecast.boxes.slice(0, 20).map(({ rank, ring, centre }) => ({
      text: String(rank),
      position: [centre[0], Math.max(...ring.map((corner) => corner[1]))],
      kind: "ranks",
      angle: 0,
    }));
    return { scale, data: { cells, boxes, ranks } };
  }, [forecast, spec]);

  const controls = (
    <>
      {may("run_forecasts") ? (
        <Settings {...context} forecast={forecast} />
      ) : (
        forecast && <Saved forecast={forecast} change={change} />
      )}
      {forecast && !loading && (
        <>
          <Summary forecast={forecast} reload={reload} change={change} />
          <Ranking
            title="Hotspot boxes"
            unit="Chance of an incident"
            items={forecast.boxes.map((box) => ({
              name: placeName(box.name, box.centre),
              figure: percent(box.probability),
              isCurrent: asText(box.centre) === state.at,
              onClick: () => visit(box.centre),
            }))}
          />
        </>
      )}
    </>
  );
  let message = null;
  if (job) message = <JobProgress job={job} />;
  else if (loading) message = <Progress step="Loading the forecast" />;
  else if (error) message = <Awaited of={{ error, loading, reload }}>{() => null}</Awaited>;
  else if (!forecast)
    message = "No forecast has been published yet. Ask an analyst, or look at past incidents.";
  return { ...drawn, controls, message, forecast };
}
