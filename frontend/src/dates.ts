/** Arithmetic on days written as 2021-06-01. */

export type Span = [first: string, last: string];

const DAY_MS = 86_400_000;

export const asDay = (text?: string) =>
  /^(19|20)\d\d-\d\d-\d\d$/.test(text ?? "") && Date.parse(text ?? "") ? text : undefined;

export const daysBetween = (first: string, last: string) =>
  (Date.parse(last) - Date.parse(first)) / DAY_MS;

export const daysIn = (span: Span) => daysBetween(...span) + 1;

export const yearBefore = (day: string) =>
  `${Number(day.slice(0, 4)) - 1}${day.slice(4).replace("-02-29", "-02-28")}`;

export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

export function monthEnd(month: string): string {
  return addDays(`${addDays(`${month.slice(0, 7)}-01`, 31).slice(0, 7)}-01`, -1);
}
