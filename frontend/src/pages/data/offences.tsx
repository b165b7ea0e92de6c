import { useState } from "preact/hooks";
import { send } from "../../api";
import { whole } from "../../format";
import { useAction, useGet } from "../../hooks";
import { Awaited, Problem } from "../../ui/feedback";
import { Input } from "../../ui/forms";
import { Card, Table } from "../../ui/layout";

interface Offence {
  id: number;
  label: string;
  records: number;
  group_id: number;
  group: string;
  sensitive: boolean;
  police_initiated: boolean;
}

const MARKS = { sensitive: "Sensitive", police_initiated: "Police-initiated" } as const;

export default function Offences() {
  const list = useGet<Offence[]>("/offences");
  const action = useAction();
  const [search, setSearch] = useState("");
  const [saved, setSaved] = useState("");
  function save(path: string, body: object, what: string) {
    setSaved("");
    action.run(() =>
      send("PUT", path, body)
        .then(() => setSaved(`Saved ${what}.`))
        .finally(list.reload),
    );
  }

  const row = (offence: Offence) => (
    <tr key={offence.id}>
      <th>{offence.label}</th>
      <td class="number" data-label="Records">
        {whole(offence.records)}
      </td>
      <td class="own-line">
        <input
          class="wide"
          aria-label={`Group of ${offence.label}`}
          list="groups"
          key={action.error ? "refused" : offence.group}
          defaultValue={offence.group}
          onChange={({ currentTarget: { value } }) =>
            save(
              `/offences/${offence.id}/group`,
              { group: value.trim() || offence.label },
              offence.label,
            )
          }
        />
      </td>
      {Object.entries(MARKS).map(([mark, label]) => (
        <td key={mark} data-label={label}>
          <input
            type="checkbox"
            aria-label={`${label}: ${offence.label}`}
            checked={offence[mark as keyof typeof MARKS]}
            onChange={({ currentTarget: { checked } }) => {
              // The next tick may come before the list is loaded again, and must not undo this one.
              for (const other of list.data ?? []) {
                if (other.group_id === offence.group_id) Object.assign(other, { [mark]: checked });
              }
              const marks = {
                sensitive: offence.sensitive,
                police_initiated: offence.police_initiated,
              };
              save(`/offence-groups/${offence.group_id}/marks`, marks, offence.group);
            }}
          />
        </td>
      ))}
    </tr>
  );

  return (
    <Card
      title="Offence groups"
      about="Give labels the same group name to count and forecast them together. Marks belong to the group, and changes save at once."
    >
      <p>
        <b>Sensitive</b> offences are hidden from supervisors and viewers, to protect victims.{" "}
        <b>Police-initiated</b> ones follow where patrols already were. Neither kind feeds a
        forecast unless an analyst picks it. The marks were preset from the labels: check them.
      </p>
      <div class="fields">
        <Input
          label="Find"
          type="search"
          onInput={(event) => setSearch(event.currentTarget.value.toLowerCase())}
        />
      </div>
      <Problem text={action.error} />
      <p class="muted small" role="status">
        {saved}&nbsp;
      </p>
      <Awaited of={list}>
        {(offences) => (
          <>
            <Table
              wraps
              label="Offences"
              head={["Label in your exports", "#Records", "Group", ...Object.values(MARKS)]}
            >
              {offences
                .filter(({ label, group }) => `${label} ${group}`.toLowerCase().includes(search))
                .map(row)}
            </Table>
            {!offences.length && <p class="muted">Offences appear here after the first import.</p>}
            <datalist id="groups">
              {[...new Set(offences.map(({ group }) => group))].map((group) => (
                <option key={group} value={group} />
              ))}
            </datalist>
          </>
        )}
      </Awaited>
    </Card>
  );
}
