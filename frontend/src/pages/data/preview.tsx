/** How a file would be read, with the means to correct it. */

import { useMemo, useState } from "preact/hooks";
import { send } from "../../api";
import { capital, when } from "../../format";
import { useGet, useLoad } from "../../hooks";
import { MapCanvas } from "../../map/canvas";
import type { MapSpec } from "../../map/view";
import { useTheme } from "../../session";
import type { ImportOptions, Position } from "../../types";
import { Awaited, Notes, Progress } from "../../ui/feedback";
import { Check, type Choice, Input, Select } from "../../ui/forms";
import { Card, Table } from "../../ui/layout";
import { DATE_ORDERS } from "./date-orders";
import type { Upload } from "./import";

interface Question {
  message: string;
  option: "columns" | "crs" | "date_order" | "offence" | "sheet" | null;
  choices: Record<string, string>;
}

interface Reading {
  header: string[];
  is_familiar: boolean;
  columns: Record<string, string>;
  crs: string | null;
  date_order: string | null;
  has_utc_marks: boolean;
  utc_is_local: boolean;
  rows: (Record<"case_id" | "occurred" | "reported" | "address" | "problem", string | null> & {
    line: number;
    offence: string;
    longitude: number | null;
    latitude: number | null;
  })[];
  points: Position[];
  notes: string[];
  question: Question | null;
}

type Adjust = (changes: ImportOptions) => void;

const MAIN_ROLES = {
  id: "Case number",
  offence: "Offence",
  occurred: "Occurred",
  longitude: "Longitude or x",
  latitude: "Latitude or y",
};
const OTHER_ROLES = {
  occurred_time: "Time of day",
  occurred_to: "Occurred until",
  occurred_to_time: "Time of day, until",
  reported: "Reported",
  reported_time: "Time of report",
  year: "Year",
  month: "Month",
  day: "Day",
  minute: "Minute",
  updated: "Last updated",
  point: "Both coordinates",
  status: "Status, for unfounded cases",
  address: "Address",
  premises: "Premises",
  mo: "MO codes",
  narrative: "Narrative",
};

function Points({ points }: { points: Position[] }) {
  const spec = useGet<MapSpec>("/map/spec", { theme: useTheme() }).data;
  const data = useMemo(() => ({ points: points.map((position) => ({ position })) }), [points]);
  // The outer few per cent are left out of the frame, so that one stray cannot empty it.
  const [west, east, south, north] = [0, 1].flatMap((axis) => {
    const values = points.map((point) => point[axis] as number).sort((a, b) => a - b);
    const margin = Math.floor(values.length / 50);
    return [values[margin], values.at(-1 - margin)];
  }) as [number, number, number, number];
  return (
    <div class="inset">
      {spec && (
        <MapCanvas
          spec={spec}
          data={data}
          hidden={["places"]}
          embedded
          bounds={[west, south, east, north]}
        />
      )}
    </div>
  );
}

function Asked({ question, adjust }: { question: Question; adjust: Adjust }) {
  function answer(choice: string) {
    const [role = "", ...name] = choice.split("=");
    adjust(
      question.option === "columns"
        ? { columns: { [role]: name.join("=") } }
        : { [question.option ?? ""]: choice },
    );
  }
  const wording = (choice: string, about: string) => {
    if (question.option === "columns") return about || choice.slice(choice.indexOf("=") + 1);
    return question.option === "date_order"
      ? capital(choice.replace("-", " "))
      : about
        ? `${choice}: ${about}`
        : choice;
  };
  return (
    <div class="stack tight">
      <p class={`notice ${question.option ? "warning" : "error"}`} role="alert">
        {question.message}
      </p>
      <div class="row">
        {Object.entries(question.choices).map(([choice, about]) => (
          <button key={choice} type="button" onClick={() => answer(choice)}>
            {wording(choice, about)}
          </button>
        ))}
      </div>
    </div>
  );
}

function Corrections({
  reading,
  options,
  adjust,
}: {
  reading: Reading;
  options: ImportOptions;
  adjust: Adjust;
}) {
  const choices: Choice[] = [["", "None"], ...reading.header.map((name): Choice => [name, name])];
  const selects = (roles: [string, string][]) =>
    roles.map(([role, label]) => (
      <Select
        key={role}
        label={label}
        choices={choices}
        value={reading.columns[role] ?? ""}
        onValue={(name) => adjust({ columns: { [role]: name } })}
      />
    ));
  const others = Object.entries(OTHER_ROLES);
  const asked = reading.question?.option;
  const oneOffence = (
    <Input
      label="One offence for every row"
      hint="For a file without an offence column."
      value={options.offence ?? ""}
      onValue={(offence) => adjust({ offence: offence || null })}
    />
  );
  const system = (
    <Input
      label="Coordinate system"
      hint="An EPSG code. 4326 is longitude and latitude."
      value={options.crs ?? reading.crs ?? ""}
      onValue={(crs) => adjust({ crs: crs || null })}
    />
  );
  const needsOffence = asked === "offence" || !!options.offence;
  const needsSystem = asked === "crs" || !!options.crs;
  return (
    <div class="stack tight">
      <h3>Columns</h3>
      <div class="fields">
        {needsOffence && oneOffence}
        {needsSystem && system}
        {selects([
          ...Object.entries(MAIN_ROLES),
          ...others.filter(([role]) => reading.columns[role]),
        ])}
      </div>
      {reading.has_utc_marks && (
        <Check
          label="These times are local although marked UTC"
          checked={reading.utc_is_local}
          onValue={(on) => adjust({ utc_is_local: on })}
        />
      )}
      <details>
        <summary>More columns and options</summary>
        <div class="stack">
          <div class="fields">
            {selects(others.filter(([role]) => !reading.columns[role]))}
            <Select
              label="Date order"
              choices={DATE_ORDERS}
              value={options.date_order ?? reading.date_order ?? ""}
              onValue={(order) => adjust({ date_order: order || null })}
            />
            {!needsSystem && system}
            {!needsOffence && oneOffence}
          </div>
        </div>
      </details>
      <p class="muted small">
        The address, the narrative and all other columns are stored encrypted.
      </p>
    </div>
  );
}

function Rows({ rows }: Pick<Reading, "rows">) {
  return (
    <Table
      label="First rows"
      head={["Line", "Case", "Offence", "Occurred", "Reported", "Address", "Latitude, longitude"]}
    >
      {rows.map((row) => (
        <tr key={row.line}>
          <td class="muted">{row.line}</td>
          <td>{row.case_id?.slice(0, 24)}</td>
          <td>{row.offence}</td>
          <td class="unbroken">
            {row.problem ? (
              <span class="badge error">Rejected: {row.problem}</span>
            ) : (
              when(row.occurred ?? "")
            )}
          </td>
          <td class="unbroken">{row.reported && when(row.reported)}</td>
          <td>{row.address}</td>
          <td class="unbroken">
            {row.latitude === null ? (
              <span class="badge warning">No place</span>
            ) : (
              `${row.latitude.toFixed(5)}, ${row.longitude?.toFixed(5)}`
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

interface Props {
  upload: Upload;
  initial: ImportOptions;
  onImport: (options: ImportOptions) => void;
  onCancel: () => void;
}

export function Preview({ upload, initial, onImport, onCancel }: Props) {
  const [options, setOptions] = useState(initial);
  const loaded = useLoad(JSON.stringify([upload.id, options]), () =>
    send<Reading>("POST", `/uploads/${upload.id}/preview`, options),
  );
  const adjust: Adjust = (changes) =>
    setOptions({ ...options, ...changes, columns: { ...options.columns, ...changes.columns } });
  const isReady = loaded.data && !loaded.data.question && !loaded.loading;
  return (
    <Card
      title={`Check ${upload.name}`}
      about={
        loaded.data?.is_familiar
          ? "This layout is known, and is read as it was last time. Nothing is stored yet."
          : "This is how the file would be read. Nothing is stored yet."
      }
    >
      <div class="row">
        <button type="button" class="primary" disabled={!isReady} onClick={() => onImport(options)}>
          Import
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
      {loaded.loading && <Progress step="Reading the first rows" />}
      {(loaded.data || loaded.error) && (
        <Awaited of={loaded}>
          {(reading) => (
            <>
              {reading.question && <Asked question={reading.question} adjust={adjust} />}
              <Notes notes={reading.notes} />
              {reading.header.length > 0 && (
                <Corrections reading={reading} options={options} adjust={adjust} />
              )}
              {reading.rows.length > 0 && <Rows rows={reading.rows} />}
              {reading.points.length > 0 && <Points points={reading.points} />}
            </>
          )}
        </Awaited>
      )}
    </Card>
  );
}
