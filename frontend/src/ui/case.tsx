/** One case in full. Opening it is audited. */

import { useState } from "preact/hooks";
import { send } from "../api";
import { instant, when } from "../format";
import { useLoad } from "../hooks";
import { may } from "../session";
import type { Incident } from "../types";
import { Dialog } from "./dialog";
import { Awaited } from "./feedback";
import { Facts } from "./layout";

export type WhichCase = { key: string } | { id: string };

interface OpenedRecord extends Incident {
  occurred_to: string | null;
  reported: string | null;
  unlocated: keyof typeof UNLOCATED | null;
  district: string | null;
  premises: string | null;
  mo: string | null;
  unfounded: boolean;
  narrative: string | null;
  rows: Record<string, string>[];
  source: string;
  imported_at: string;
}

export const UNLOCATED = {
  no_coordinates: "No coordinates",
  outside_area: "Outside the study area",
  default_point: "On a default point",
};

function RecordView({ record }: { record: OpenedRecord }) {
  const until = record.occurred_to && record.occurred_to !== record.occurred;
  return (
    <div class="stack tight">
      <h3>
        {record.offence}{" "}
        {record.unfounded && <span class="badge warning">Unfounded: not counted</span>}
      </h3>
      <Facts
        of={[
          [
            "Occurred",
            when(record.occurred) + (until ? ` to ${when(record.occurred_to ?? "")}` : ""),
          ],
          ["Reported", record.reported && when(record.reported)],
          ["Address", record.address],
          ["Point", record.latitude !== null && `${record.latitude}, ${record.longitude}`],
          ["Off the map", record.unlocated && UNLOCATED[record.unlocated]],
          ["District", record.district],
          ["Premises", record.premises],
          ["Method", record.mo],
          ["Narrative", record.narrative],
          ["From", `${record.source}, imported ${instant(record.imported_at)}`],
        ]}
      />
      {record.rows.map((row, index) => (
        <details key={JSON.stringify(row)}>
          <summary>Other columns{record.rows.length > 1 && ` of merged row ${index + 1}`}</summary>
          <Facts of={Object.entries(row)} />
        </details>
      ))}
    </div>
  );
}

export function CaseView({ which }: { which: WhichCase }) {
  const found = useLoad(JSON.stringify(which), () =>
    send<Record<"records" | "earlier", OpenedRecord[]>>("POST", "/cases/open", which),
  );
  return (
    <Awaited of={found}>
      {({ records, earlier }) => (
        <div class="stack">
          {records.map((record) => (
            <RecordView key={record.offence} record={record} />
          ))}
          {may("analyse") && (
            <p>
              <a href={`/patterns/series?case=${records[0]?.key}`}>Find similar cases</a>
            </p>
          )}
          {earlier.length > 0 && <h3 class="divided muted">Earlier versions, newest first</h3>}
          {earlier.map((record) => (
            <RecordView key={record.imported_at + record.offence} record={record} />
          ))}
          <p class="muted small">Opening a case is recorded in the audit log.</p>
        </div>
      )}
    </Awaited>
  );
}

/** Nothing for a masked incident, which cannot be opened. */
export function CaseLink({ incident: { key, id } }: { incident: Incident }) {
  const [isOpen, setOpen] = useState(false);
  if (!key) return null;
  return (
    <>
      <button type="button" class="link" onClick={() => setOpen(true)}>
        Open
      </button>
      {isOpen && (
        <Dialog title={id ? `Case ${id}` : "Record"} onClose={() => setOpen(false)}>
          <CaseView which={{ key }} />
        </Dialog>
      )}
    </>
  );
}
