/** Where the busiest run of hours starts, going round the clock, and how much it holds. */
import { sum } from "./format";
export function busiest(values: number[], length: number): [start: number, count: number] {
  const sums = values.map((_, at) => sum([...values, ...values].slice(at, at + length)));
  const most = Math.max(...sums);
  return [sums.findIndex((it) => it > most - 1e-4), most];
}
