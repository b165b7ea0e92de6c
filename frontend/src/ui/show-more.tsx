import { useState } from "preact/hooks";
import { whole } from "../format";

const STEP = 100;

/** The start of a long list, and a button that shows more of it and at its end fewer again. */
export function useFirst<T>(items: T[], count: number) {
  const [extra, setExtra] = useState(0);
  const left = items.length - count - extra;
  const button = items.length > count && (
    <button type="button" class="link" onClick={() => setExtra(left > 0 ? extra + STEP : 0)}>
      {left > 0 ? `Show more (${whole(left)} left)` : "Show fewer"}
    </button>
  );
  return [items.slice(0, count + extra), button] as const;
}
