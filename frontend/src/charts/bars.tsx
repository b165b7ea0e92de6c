/** A bar for each name. */

import { axisStyle, Chart, type Ink } from "./chart";

interface Props {
  title: string;
  hint?: string;
  x: string;
  y: string;
  names: string[];
  values: number[];
  write: (value: number) => string;
}

export function BarsChart({ title, hint, x, y, names, values, write }: Props) {
  const options = (ink: Ink) => ({
    grid: { left: 52, right: 24, top: 12, bottom: 44 },
    xAxis: { ...axisStyle(ink), type: "category", data: names, name: x, nameGap: 26 },
    yAxis: { ...axisStyle(ink), name: y, nameGap: 38, minInterval: 1, splitNumber: 2 },
    tooltip: { valueFormatter: write },
    series: { type: "bar", name: y, data: values, color: ink("accent"), barMaxWidth: 40 },
  });
  const rows = names.map((name, at) => [name, write(values[at] ?? 0)]);
  return <Chart {...{ title, hint, options }} table={{ head: [x, `#${y}`], rows }} />;
}
