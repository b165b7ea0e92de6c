/** What the Trends pages share. */

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { type Figures, saveCsv } from "../../charts/chart";
import { counted, period, when, whole } from "../../format";
import type { Loaded } from "../../hooks";
import { type MapState, useMapState, withoutBlanks } from "../../map/state";
import { may, useOverview } from "../../session";
import type { Job } from "../../types";
import { Awaited, JobProgress } from "../../ui/feedback";

export type Unit = "week" | "month";
export type View<Name extends string = never> = MapState & Partial<Record<Name, string>>;
export type ChangeView<Name extends string> = (
  changes: View<Name>,
  how?: "push" | "replace",
) => void;

export interface Days {
  first_day: string;
  last_day: string;
}

export interface Period extends Days {
  state: "whole" | "filling" | "missing" | "cut";
  share?: number;
}

export const STATES = {
  whole: "",
  filling: "still filling",
  missing: "days missing",
  cut: "cut short by the dates",
};

/** The view in the address bar. The offence and district go along to the other tabs. */
export function useView<Name extends string = never>() {
  const [view, change] = useMapState();
  const { offence, district } = view;
  useEffect(() => {
    for (const link of document.querySelectorAll<HTMLAnchorElement>(".tabs a")) {
      link.search = String(new URLSearchParams(withoutBlanks({ offence, district })));
    }
  }, [offence, district]);
  return [view, change] as [View<Name>, ChangeView<Name>];
}

export const spanName = (it: Days, unit?: Unit) =>
  unit === "month" ? when(it.first_day.slice(0, 7)) : period(it.first_day, it.last_day);

export function signed(value: number, digits = 0): string {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en-US", { ...options, signDisplay: "exceptZero" }).replace("-", "−");
}

export const tenths = (value: number) => (value >= 100 ? whole(value) : value.toFixed(1));

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

export function mapLink(view: MapState): string {
  const { offence, from, to, hours, weekdays, district, premises, area, at, camera } = view;
  const kept = { offence, from, to, hours, weekdays, district, premises, area, at, camera };
  return `/map?${new URLSearchParams(withoutBlanks({ layer: "past", ...kept }))}`;
}

/** A page with a card of controls on top. */
export function Sheet(props: { controls: ComponentChildren; children: ComponentChildren }) {
  if (!useOverview().last_day) {
    return (
      <p class="notice">
        There are no incidents yet.{" "}
        {may("manage_data") ? (
          <a href="/data">Import an export.</a>
        ) : (
          "Ask an admin to import them."
        )}
      </p>
    );
  }
  return (
    <div class="stack trends">
      <section class="card controls" aria-label="Choices">
        {props.controls}
      </section>
      {props.children}
    </div>
  );
}

/** An old answer stays, faded, until the new one has come or a job for it has begun. */
export function Result<T>(props: {
  of: Loaded<T> & { job?: Job };
  children: (data: T) => ComponentChildren;
}) {
  const { job, loading } = props.of;
  if (job) return <JobProgress job={job} />;
  return (
    <div class="stack result" aria-busy={loading}>
      <Awaited of={props.of}>{props.children}</Awaited>
    </div>
  );
}

export function Guide({ read, misleads }: { read: string; misleads: string }) {
  return (
    <div class="guide muted small">
      <p>
        <b>How to read it.</b> {read}
      </p>
      <p>
        <b>When it misleads.</b> {misleads}
      </p>
    </div>
  );
}

export function Nothing() {
  return <p class="notice">No incidents match. Choose a longer period, or remove a filter.</p>;
}

export const unlocatedNote = (count: number, fate: string) =>
  count ? `${counted(count, "incident")} without a usable place: ${fate}.` : "";

export function Footnotes({ of }: { of: (string | false)[] }) {
  const notes = [...of, !may("sensitive_offences") && "Sensitive offences are left out."];
  return notes.some(Boolean) && <p class="muted small">{notes.filter(Boolean).join(" ")}</p>;
}

export function Download({ name, figures }: { name: string; figures: Figures }) {
  return (
    <button type="button" class="link" onClick={() => saveCsv(figures, name)}>
      Download
    </button>
  );
}
