import { useState } from "preact/hooks";
import { download, send } from "../../api";
import { counted, when } from "../../format";
import { useAction, useLoad } from "../../hooks";
import { Awaited, Problem } from "../../ui/feedback";
import { Form, Input, Select } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Records } from "../../ui/records";

interface Entry {
  at: string;
  user: string;
  address: string | null;
  action: string;
  summary: string;
  cases: number;
  case: string | null;
}

const PAGE_ROWS = 100;
const ACTIONS: Record<string, string> = {
  "": "Any",
  open: "Case opened",
  list: "Records listed",
  export: "Export",
  login: "Sign-in",
  login_failed: "Failed sign-in",
  logout: "Sign-out",
  import: "Import",
  plan: "Patrol plan",
  series: "Series",
  undo: "Import undone",
  seal: "Case sealed",
  publish: "Publication",
  user: "User change",
  token: "API token",
  settings: "Setting change",
};

export default function Audit() {
  const [search, setSearch] = useState<Record<string, string>>({});
  const [offset, setOffset] = useState(0);
  const entries = useLoad(JSON.stringify([search, offset]), () =>
    send<Entry[]>("POST", "/audit/search", { ...search, offset }),
  );
  const exporting = useAction();

  async function apply(values: Record<string, string>) {
    setSearch(Object.fromEntries(Object.entries(values).filter(([, value]) => value)));
    setOffset(0);
    entries.reload();
  }
  const exportButton = (
    <button
      type="button"
      onClick={() => exporting.run(() => download("/audit/export", search, "audit.csv"))}
    >
      Export these results
    </button>
  );

  return (
    <Card
      title="Audit log"
      about="To learn who opened, listed or exported a case, search for its number. Nobody can change or delete an entry."
    >
      <Form submit="Search" onSubmit={apply} beside={exportButton}>
        <div class="fields">
          <Input label="Case number" name="case" />
          <Input label="User" name="user" />
          <Select label="Event" name="action" choices={Object.entries(ACTIONS)} />
          <Input label="From" name="first_day" type="date" />
          <Input label="To" name="last_day" type="date" />
        </div>
      </Form>
      <Problem text={exporting.error} />
      <Awaited of={entries}>
        {(rows) => (
          <>
            <Records
              label="Entries"
              head={["Time", "User", "Event", "What happened", "Cases", "IP address"]}
            >
              {rows.map((entry, index) => (
                <tr key={index}>
                  <td class="unbroken">
                    {when(entry.at)}
                    {entry.at.slice(16, 19)}
                  </td>
                  <td class="unbroken">{entry.user}</td>
                  <td class="unbroken">{ACTIONS[entry.action]}</td>
                  <td class="own-line">{entry.summary}</td>
                  <td class="unbroken">
                    {entry.case ?? (entry.cases ? counted(entry.cases, "case") : "")}
                  </td>
                  <td class="muted">{entry.address}</td>
                </tr>
              ))}
            </Records>
            {!rows.length && <p class="muted">No entry matches.</p>}
            <div class="row">
              {offset > 0 && (
                <button type="button" onClick={() => setOffset(offset - PAGE_ROWS)}>
                  Newer
                </button>
              )}
              {rows.length === PAGE_ROWS && (
                <button type="button" onClick={() => setOffset(offset + PAGE_ROWS)}>
                  Older
                </button>
              )}
            </div>
          </>
        )}
      </Awaited>
    </Card>
  );
}
