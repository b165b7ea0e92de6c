import { send, url } from "../../api";
import { counted, instant, whole } from "../../format";
import { useGet } from "../../hooks";
import { refreshOverview } from "../../session";
import type { ImportEntry } from "../../types";
import { Confirmed } from "../../ui/dialog";
import { Awaited } from "../../ui/feedback";
import { Card, Table } from "../../ui/layout";

export const COUNTS: [keyof ImportEntry["counts"], string][] = [
  ["rows", "Rows"],
  ["new", "New"],
  ["changed", "Changed"],
  ["unchanged", "Unchanged"],
  ["merged", "Merged"],
  ["rejected", "Rejected"],
  ["unlocated", "Off the map"],
];

export function RejectedLink({ entry }: { entry: ImportEntry }) {
  return entry.counts.rejected && !entry.undone ? (
    <a class="link" href={url(`/imports/${entry.id}/rejected.csv`)} download>
      Download {counted(entry.counts.rejected, "rejected row")}, with reasons
    </a>
  ) : null;
}

export default function History() {
  const history = useGet<ImportEntry[]>("/imports");
  const undo = (entry: ImportEntry) =>
    send("POST", `/imports/${entry.id}/undo`).then(history.reload).then(refreshOverview);
  return (
    <Card
      title="Import history"
      about="Every row is new, changed, unchanged, merged with another row of its case, or rejected. Imports are undone newest first, since a later one may rest on an earlier."
    >
      <Awaited of={history}>
        {(entries) =>
          entries.length ? (
            <Table
              wraps
              label="Imports"
              head={["File", ...COUNTS.map(([, label]) => `#${label}`), ""]}
            >
              {entries.map((entry) => (
                <tr key={entry.id} class={entry.undone ? "muted" : undefined}>
                  <td class="own-line">
                    <p>
                      <b>{entry.file_name}</b>
                    </p>
                    <p class="muted small">
                      Import {entry.id}, {instant(entry.made_at)} by{" "}
                      {entry.made_by.replace(/^\((.*)\)$/, "the $1")}
                    </p>
                    {entry.notes.map((note) => (
                      <p key={note} class="muted small">
                        {note}
                      </p>
                    ))}
                    <RejectedLink entry={entry} />
                  </td>
                  {COUNTS.map(([name, label]) => (
                    <td key={name} class="number" data-label={label}>
                      {whole(entry.counts[name])}
                    </td>
                  ))}
                  <td>
                    {entry.undone && <span class="badge">Undone</span>}
                    {entry === entries.find((other) => !other.undone) && (
                      <Confirmed
                        label="Undo"
                        question={`Undo the import of ${entry.file_name}?`}
                        consequence={`${counted(entry.counts.new, "new record")} will be removed, and ${whole(entry.counts.changed)} changed put back as before.`}
                        act={() => undo(entry)}
                      />
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          ) : (
            <p>
              Nothing has been imported yet. <a href="/data/import">Import an export</a>
            </p>
          )
        }
      </Awaited>
    </Card>
  );
}
