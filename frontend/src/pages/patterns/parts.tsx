/** What the Patterns pages share. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Loaded } from "../../hooks";
import { type MapState, useMapState, withoutBlanks } from "../../map/state";
import { useOverview } from "../../session";
import type { Incident, Job } from "../../types";
import { CaseView } from "../../ui/case";
import { Dialog } from "../../ui/dialog";
import { Awaited, JobProgress, Progress } from "../../ui/feedback";

export interface Listed extends Incident {
  key: string;
  occurred_to: string | null;
  district: string | null;
  premises: string | null;
  mo: string | null;
}

export type View<Name extends string> = MapState & Partial<Record<Name, string>>;

/** The filters in the address bar, and a page's own names beside them. */
export const useView = <Name extends string>() =>
  useMapState() as [View<Name>, (changes: View<Name>, how?: "push" | "replace") => void];

export function WithData({ children }: { children: ComponentChildren }) {
  if (useOverview().last_day) return <div class="patterns stack">{children}</div>;
  return <p>Patterns can be looked for once incidents have been imported.</p>;
}

/** Unlike `Awaited`, it shows the job's progress, and never an answer to an older question. */
export function Analysed<T>(props: {
  of: Loaded<T> & { job?: Job };
  children: (data: T) => ComponentChildren;
}) {
  const { job, loading } = props.of;
  if (job) return <JobProgress job={job} />;
  return loading ? <Progress step="Loading" /> : <Awaited {...props} />;
}

export function mapLink(state: MapState, show = "counts"): string {
  const { offence, from, to, district, hours, weekdays, premises, area, at, camera } = state;
  const view = { offence, from, to, district, hours, weekdays, premises, area, at, camera };
  return `/map?${new URLSearchParams({ layer: "past", show, ...withoutBlanks(view) })}`;
}

export const caseName = (it: Listed) => it.id ?? "No case number";

export function CaseButton({ of }: { of: Listed }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="link unbroken" onClick={() => setOpen(true)}>
        {caseName(of)}
      </button>
      {isOpen && (
        <Dialog title={`Case ${of.id ?? ""}`} onClose={() => setOpen(false)}>
          <CaseView which={{ key: of.key }} />
        </Dialog>
      )}
    </>
  );
}

export const WORDS = {
  offence: "offence",
  place: "place",
  district: "district",
  date: "date",
  weekday: "weekday",
  hour: "time of day",
  premises: "premises",
  method: "MO codes",
  narrative: "narrative",
};
export type Subject = keyof typeof WORDS;

export const inWords = (subjects: Subject[], type: "conjunction" | "disjunction" = "conjunction") =>
  new Intl.ListFormat("en-GB", { type }).format(subjects.map((it) => WORDS[it]));

/** Such as “Used place and date. There were no MO codes or narrative to go by.” */
export function whatWasUsed(used: Subject[], optional: Subject[]): string {
  const lacking = optional.filter((it) => !used.includes(it));
  const rest = lacking.length ? ` It had no ${inWords(lacking, "disjunction")} to go by.` : "";
  return `It used ${inWords(used) || "nothing"}.${rest}`;
}

/** Each row is a name, a share of the longest bar, and a figure. */
export function Bars({ rows }: { rows: [name: string, length: number, figure: string][] }) {
  return (
    <dl class="bars">
      {rows.map(([name, length, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <i style={{ width: `${Math.max(0, length) * 100}%` }} />
          </dd>
          <dd class="number">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ShowMore(props: { left: number; onClick: () => void }) {
  return props.left > 0 ? (
    <button type="button" class="link" onClick={props.onClick}>
      Show more
    </button>
  ) : null;
}

export const clock = (hour: number) => `${String(hour).padStart(2, "0")}:00`;
export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
