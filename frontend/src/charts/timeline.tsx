/** Incidents over time, with the table behind them. With `onBrush`, a drag picks a period. */

import { BarChart } from "echarts/charts";
import {
  BrushComponent,
  GridComponent,
  MarkLineComponent,
  ToolboxComponent,
  TooltipComponent,
} from "echarts/components";
import { type EChartsCoreOption, type EChartsType, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useRef, useState } from "preact/hooks";
import { save } from "../api";
import { period, when, whole } from "../format";
import { useTheme } from "../session";
import type { Bucket, Timeline } from "../types";
import { Dialog } from "../ui/dialog";
import { Table } from "../ui/layout";

use([
  BarChart,
  BrushComponent,
  GridComponent,
  MarkLineComponent,
  ToolboxComponent,
  TooltipComponent,
  CanvasRenderer,
]);

interface Props {
  title: string;
  hint?: string;
  timeline: Timeline;
  chosen?: [first: string, last: string];
  /** The day on which a forecast starts. */
  origin?: string;
  onBrush?: (first: string, last: string) => void;
}

const nameOf = (bucket: Bucket, unit: Timeline["unit"]) =>
  unit === "month" ? when(bucket.first_day.slice(0, 7)) : period(bucket.first_day, bucket.last_day);

const countOf = (bucket: Bucket) =>
  (bucket.text ?? whole(bucket.count)) + (bucket.complete ? "" : " (incomplete)");

/** A canvas cannot read light-dark(), so an element resolves the token for it. */
function token(element: HTMLElement, name: string): string {
  element.style.color = `var(--${name})`;
  return getComputedStyle(element).color;
}

function options(
  element: HTMLElement,
  { timeline, chosen, origin, onBrush }: Props,
): EChartsCoreOption {
  const [accent, quiet, line, muted, text, surface, risk] = [
    "accent",
    "line-strong",
    "line",
    "muted",
    "text",
    "surface",
    "risk",
  ].map((name) => token(element, name));
  const { buckets, unit } = timeline;
  const isChosen = (b: Bucket) => !chosen || (b.last_day >= chosen[0] && b.first_day <= chosen[1]);
  const short = unit === "day" ? 10 : 7;
  const start = buckets.findLastIndex((bucket) => origin && bucket.first_day <= origin);
  return {
    animation: false,
    textStyle: { fontFamily: "Inter Variable" },
    grid: { left: 4, right: 8, top: 8, bottom: 24 },
    xAxis: {
      data: buckets.map((bucket) => when(bucket.first_day.slice(0, short))),
      axisLabel: {
        color: muted,
        fontSize: 11,

        hideOverlap: true,
        alignMinLabel: "left",

        interval: Math.floor(buckets.length / Math.max(2, element.clientWidth / 130)),
      },
      axisLine: { lineStyle: { color: line } },
    },
    yAxis: {
      name: "Incidents",
      nameLocation: "middle",
      nameTextStyle: { color: muted, fontSize: 11 },
      splitNumber: 2,
      minInterval: 1,
      axisLabel: { color: muted, fontSize: 11 },
      splitLine: { lineStyle: { color: line } },
    },
    tooltip: {
      trigger: "axis",
      // The default writes inline styles, which the Content-Security-Policy forbids.
      renderMode: "richText",
      confine: true,
      backgroundColor: surface,
      borderColor: line,
      textStyle: { color: text, fontSize: 12 },
      formatter: ([{ dataIndex }]: [{ dataIndex: number }]) => {
        const bucket = buckets[dataIndex] as Bucket;
        return `${nameOf(bucket, unit)}: ${countOf(bucket)}`;
      },
    },
    toolbox: { show: false },
    brush: onBrush && {
      xAxisIndex: 0,
      brushStyle: { color: "rgba(90,140,255,0.2)" },
      outOfBrush: { colorAlpha: 0.5 },
    },
    series: {
      type: "bar",
      barCategoryGap: "18%",
      data: buckets.map((bucket) => {
        const colour = isChosen(bucket) ? accent : quiet;
        const hollow = { color: "transparent", borderColor: colour, borderWidth: 1 };
        const opacity = isChosen(bucket) ? 0.9 : 0.55;
        return {
          value: bucket.count,
          itemStyle: { opacity, ...(bucket.complete ? { color: colour } : hollow) },
        };
      }),
      markLine: {
        silent: true,
        symbol: "none",
        lineStyle: { color: risk, type: "solid", width: 2 },
        label: { show: false },
        data: start < 0 ? [] : [{ xAxis: start }],
      },
    },
  };
}

function Bars(props: Props) {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(null);
  useTheme();
  useEffect(() => {
    const made = init(element.current);
    const observer = new ResizeObserver(() => made.resize());
    observer.observe(element.current as Element);
    chart.current = made;
    return () => {
      observer.disconnect();
      made.dispose();
    };
  }, []);
  useEffect(() => {
    const made = chart.current as EChartsType;
    made.setOption(options(element.current as HTMLElement, props), true);
    if (!props.onBrush) return;
    made.dispatchAction({
      type: "takeGlobalCursor",
      key: "brush",
      brushOption: { brushType: "lineX" },
    });
    made.off("brushEnd").on("brushEnd", (event) => {
      const range = (event as { areas: { coordRange: number[] }[] }).areas[0]?.coordRange;
      const picked = props.timeline.buckets.slice(
        Math.max(0, range?.[0] ?? 0),
        (range?.[1] ?? -1) + 1,
      );
      const [first, last] = [picked[0], picked.at(-1)];
      made.dispatchAction({ type: "brush", areas: [] });
      if (first && last) props.onBrush?.(first.first_day, last.last_day);
    });
  });
  return (
    <div
      ref={element}
      class="chart"
      role="img"
      aria-label={`${props.title}. A table is available.`}
    />
  );
}

export function TimelineChart(props: Props) {
  const [showTable, setShowTable] = useState(false);
  const { buckets, unit } = props.timeline;
  function saveCsv() {
    const rows = buckets.map(
      (b) => `${b.first_day},${b.last_day},"${b.text ?? b.count}",${b.complete}\n`,
    );
    save(new Blob(["first_day,last_day,incidents,complete\n", ...rows]), "timeline.csv");
  }
  return (
    <div>
      <div class="row apart small">
        <p>
          <b>{props.title}</b> <span class="muted">{props.hint}</span>
        </p>
        <div class="row apart">
          <button type="button" class="link" onClick={() => setShowTable(true)}>
            Table
          </button>
          <button type="button" class="link" onClick={saveCsv}>
            Download
          </button>
        </div>
      </div>
      <Bars {...props} />
      {showTable && (
        <Dialog title={props.title} onClose={() => setShowTable(false)}>
          <Table label="Counts" head={["Period", "#Incidents"]}>
            {buckets.toReversed().map((bucket) => (
              <tr key={bucket.first_day}>
                <td>{nameOf(bucket, unit)}</td>
                <td class="number">{countOf(bucket)}</td>
              </tr>
            ))}
          </Table>
        </Dialog>
      )}
    </div>
  );
}
