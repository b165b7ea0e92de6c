/** What the series finder's views share. */

import { when } from "../../format";
import { type Look, point } from "../../map/shapes";
import type { Position } from "../../types";
import { type Listed, type Subject, useView } from "./parts";

export interface Reason {
  aspect: Subject;
  points: number;
  text: string;
}

export interface SeriesEntry {
  id: number;
  name: string;
  changed_by: string;
  changed_at: string;
  revision: number;
  keys: string[];
  first_day: string | null;
  last_day: string | null;
}

export interface SeriesDetail extends SeriesEntry {
  notes: string;
  dropped: string[];
}

/** `case` and `dropped` are lists of keys. Beside `series`, they are changes not yet saved. */
export const useSeriesView = () => useView<"case" | "dropped" | "series" | "bulletin">();
export type SeriesView = ReturnType<typeof useSeriesView>;

export function Reasons({ of }: { of: Reason[] }) {
  return (
    <ul class="reasons">
      {of.map(({ aspect, points, text }) => (
        <li key={aspect} class={points < 0 ? "against" : points >= 2 ? "strong" : undefined}>
          {text} <span>{`${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`}</span>
        </li>
      ))}
    </ul>
  );
}

export function occurred({ occurred, occurred_to }: Listed): string {
  if (!occurred_to || occurred_to === occurred) return when(occurred);
  const isSameDay = occurred_to.slice(0, 10) === occurred.slice(0, 10);
  const end = isSameDay ? occurred_to.slice(11, 16) : when(occurred_to);
  return end ? `${when(occurred)} to ${end}` : when(occurred);
}

/** A case with several offences comes once, with all their names. */
export function byCase(records: Listed[]): Listed[] {
  const cases = new Map<string, Listed>();
  for (const record of records) {
    const first = cases.get(record.key);
    const offence = first ? `${first.offence}, ${record.offence}` : record.offence;
    cases.set(record.key, { ...(first ?? record), offence });
  }
  return [...cases.values()];
}

/** Cases at one address share a mark, which names them all. */
export function marksOf(cases: Listed[], lookOf: (index: number) => Look) {
  const placeOf = (it: Listed) => `${it.longitude},${it.latitude}`;
  const places = new Set(cases.filter((it) => it.longitude !== null).map(placeOf));
  return [...places].map((place) => {
    const pile = [...cases.entries()].filter(([, it]) => placeOf(it) === place);
    const looks = pile.map(([index]) => lookOf(index));
    const labels = looks.map((it) => it.label);
    return point(place.split(",").map(Number) as Position, {
      ...looks[0],
      label: labels.length > 8 ? `${labels.slice(0, 6)},…` : labels.join(),
      tip: pile.map(([, it]) => `${it.id ?? it.offence}, ${when(it.occurred)}`).join("\n"),
    });
  });
}
