/** A forecast in words: its total, its track record, and what can be done with it. */

import { useState } from "preact/hooks";
import { withoutBlanks } from "../address";
import { send, url } from "../api";
import { counted, percent, rounded, when, whole } from "../format";
import { useAction, useGet } from "../hooks";
import { methodName } from "../methods";
import { unitOf } from "../models/types";
import { may, useOverview } from "../session";
import { Dialog } from "../ui/dialog";
import { Awaited, Notes, Problem } from "../ui/feedback";
import { Segments } from "../ui/forms";
import { Figure, Table } from "../ui/layout";
import { type Forecast, periodOf, settingsOf } from "./forecast-data";
import type { Context } from "./view";

function TrackRecord({ forecast }: { forecast: Forecast }) {
  const { track_record: record, outcome } = forecast;
  const { districts } = useOverview();
  const canTest = may("run_forecasts");
  const query = new URLSearchParams(
    withoutBlanks({ ...settingsOf(forecast), forecast: "", start: "" }),
  );
  return (
    <>
      {!!outcome?.incidents && (
        <p>
          Up to {when(outcome.last_day)}, <b>{whole(outcome.hits)}</b> of{" "}
          {counted(outcome.incidents, "incident")} fell in them.
        </p>
      )}
      {record ? (
        <p>
          Track record: <b>{percent(record.hit_rate)}</b> over{" "}
          {counted(record.periods, unitOf(forecast.days))} to {when(record.last_day)}, against{" "}
          {percent(record.count_hit_rate)} for a plain count map.{" "}
          {canTest && <a href={`/models?comparison=${record.backtest}`}>Details</a>}
        </p>
      ) : (
        <p class="muted">
          {districts ? "No track record for your districts alone." : "No track record yet."}{" "}
          {canTest && <a href={`/models?new&${query}`}>Test it on the past</a>}
        </p>
      )}
    </>
  );
}

function AreaTotals({ forecast, kinds }: { forecast: Forecast; kinds: string[] }) {
  const [by, setBy] = useState(kinds[0] ?? "");
  const totals = useGet<{ name: string; expected: number; per_1000: number | null }[]>(
    `/forecasts/${forecast.id}/areas`,
    { by },
  );
  return (
    <>
      {kinds.length > 1 && (
        <Segments
          label="Areas"
          choices={[
            ["districts", "Districts"],
            ["beats", "Beats"],
          ]}
          value={by}
          onValue={setBy}
        />
      )}
      <Awaited of={totals}>
        {(areas) => (
          <Table
            label="Totals"
            head={["Area", "#Expected", "#Per 1,000 residents"]}
            rows={areas.map((it) => [it.name, rounded(it.expected), it.per_1000?.toPrecision(2)])}
          />
        )}
      </Awaited>
    </>
  );
}

export function Summary({
  forecast,
  reload,
  change,
  spec,
}: Context & { forecast: Forecast; reload: () => void }) {
  const { boxes, total, published, id } = forecast;
  const action = useAction();
  const [showTotals, setShowTotals] = useState(false);
  const kinds = ["districts", "beats"].filter((kind) => spec.kinds.includes(kind));
  const inBoxes = boxes.reduce((sum, box) => sum + box.expected, 0);
  const publish = () =>
    send("PUT", `/forecasts/${id}/published`, { published: !published }).then(reload);
  const latest = forecast.saved.find((other) => other.published);
  const hasRival = forecast.saved.some(
    (other) =>
      other.published &&
      other.offence === forecast.offence &&
      periodOf(other) === periodOf(forecast),
  );
  return (
    <section class="stack tight divided" aria-label="Forecast">
      <Figure value={rounded(total)}>
        incidents expected, {periodOf(forecast)}
        {forecast.offence && `: ${forecast.offence}`}
      </Figure>
      <p>
        The boxes cover {percent(forecast.coverage / 100)} of the area and should hold{" "}
        <b>{percent(inBoxes / (total || 1))}</b> of them.
      </p>
      <TrackRecord forecast={forecast} />
      {!published && latest && (
        <button type="button" class="link" onClick={() => change(settingsOf(latest))}>
          See the newest published forecast: {latest.offence ?? "all offences"}
        </button>
      )}
      <Notes notes={forecast.notes} />
      {hasRival && !published && (
        <Notes
          notes={[
            "Supervisors see another version of this forecast. Publishing this one replaces it.",
          ]}
        />
      )}
      {forecast.outdated && (
        <p class="notice warning">
          Out of date: records that it used have changed since.{" "}
          {may("run_forecasts") && (
            <button
              type="button"
              class="link"
              onClick={() => change({ ...settingsOf(forecast), forecast: "" })}
            >
              Run it again
            </button>
          )}
        </p>
      )}
      <p class="muted small">
        Method: {methodName(forecast.method)}. {may("run_forecasts") && forecast.findings.join(" ")}
        {!forecast.offence && " Sensitive and police-initiated offences are left out."}
        {published && " Published to supervisors."}
      </p>
      <div class="row small">
        {kinds.length > 0 && (
          <button type="button" class="link" onClick={() => setShowTotals(true)}>
            By area
          </button>
        )}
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
      {showTotals && (
        <Dialog
          title={`${forecast.offence ?? "All offences"}, ${periodOf(forecast)}`}
          onClose={() => setShowTotals(false)}
        >
          <AreaTotals forecast={forecast} kinds={kinds} />
        </Dialog>
      )}
    </section>
  );
}
