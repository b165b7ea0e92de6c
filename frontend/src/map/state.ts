/** The whole view lives in the address bar, so that a link reproduces it. */

import { useEffect, useState } from "preact/hooks";
import type { Position } from "../types";

type Name =
  | "layer"
  | "offence"
  | "from"
  | "to"
  | "at"
  | "camera"
  | "places"
  | "district"
  | "hours"
  | "weekdays"
  | "premises"
  | "area"
  | "since"
  | "last"
  | "show"
  | "reach"
  | "versus"
  | "step"
  | "class"
  | "frame"
  | "list"
  | "colour"
  | "measure"
  | "forecast"
  | "start"
  | "days"
  | "method"
  | "cell"
  | "coverage"
  | "placement";

export type MapState = Partial<Record<Name, string>>;
export type Change = (changes: MapState, how?: "push" | "replace") => void;

export const readState = (): MapState => Object.fromEntries(new URLSearchParams(location.search));

export const withoutBlanks = (state: MapState): Record<string, string> =>
  Object.fromEntries(Object.entries(state).filter(([, value]) => value));

export function writeState(changes: MapState, how: "push" | "replace"): void {
  const search = String(
    new URLSearchParams(withoutBlanks({ ...readState(), ...changes })),
  ).replaceAll("%2C", ",");
  history[`${how}State`](null, "", search ? `?${search}` : location.pathname);
}

export function useMapState(): [MapState, Change] {
  const [state, setState] = useState(readState);
  useEffect(() => {
    const listener = () => setState(readState());
    addEventListener("popstate", listener);
    return () => removeEventListener("popstate", listener);
  }, []);
  return [
    state,
    (changes, how = "push") => {
      writeState(changes, how);
      setState(readState());
    },
  ];
}

export function numbersIn(text: string | undefined, count: number): number[] | undefined {
  const numbers = text?.split(",").map(Number);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

export function cornersIn(text: string | undefined): Position[] | undefined {
  const numbers = numbersIn(text, text?.split(",").length ?? 0) ?? [];
  const corners = numbers.flatMap((x, at) => (at % 2 ? [] : [[x, numbers[at + 1]] as Position]));
  const isValid = corners.length >= 3 && corners.every(([, latitude]) => Math.abs(latitude) < 85);
  return isValid ? corners : undefined;
}

export const cornersAsText = (corners: Position[]) =>
  corners.flatMap((corner) => corner.map((value) => value.toFixed(5))).join();

export const asText = (position: Position) => position.map((value) => value.toFixed(6)).join();
