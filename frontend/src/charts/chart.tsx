/** The frame of every chart: ECharts on a canvas, with the table behind it and a download. */

import { BarChart, LineChart } from "echarts/charts";
import {
  BrushComponent,
  GridComponent,
  LegendComponent,
  MarkLineComponent,
  ToolboxComponent,
  TooltipComponent,
} from "echarts/components";
import { type EChartsCoreOption, type EChartsType, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useRef, useState } from "preact/hooks";
import { save } from "../api";
import { useTheme } from "../session";
import { Dialog } from "../ui/dialog";
import { Table } from "../ui/layout";

use([
  BarChart,
  LineChart,
  BrushComponent,
  GridComponent,
  LegendComponent,
  MarkLineComponent,
  ToolboxComponent,
  TooltipComponent,
  CanvasRenderer,
]);

/** Gives the colour of a design token. */
export type Ink = (token: string) => string;

interface Props {
  title: string;
  hint?: string;
  /** Its cells are made by Beatcast, never from users' text. */
  table: { head: string[]; rows: string[][] };
  options: (ink: Ink, width: number) => EChartsCoreOption & { tooltip?: object };
  onDrawn?: (chart: EChartsType) => void;
}

function Canvas({ title, options, onDrawn }: Props) {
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
    const [made, host] = [chart.current as EChartsType, element.current as HTMLElement];
    // A canvas cannot read light-dark(), so an element resolves the token for it.
    const ink: Ink = (token) => {
      host.style.color = `var(--${token})`;
      return getComputedStyle(host).color;
    };
    const own = options(ink, host.clientWidth);
    const tooltip = {
      trigger: "axis",
      // The default writes inline styles, which the Content-Security-Policy forbids.
      renderMode: "richText",
      confine: true,
      backgroundColor: ink("surface"),
      borderColor: ink("line"),
      textStyle: { color: ink("text"), fontSize: 12 },
      ...own.tooltip,
    };
    made.setOption(
      { animation: false, textStyle: { fontFamily: "Inter Variable" }, ...own, tooltip },
      true,
    );
    onDrawn?.(made);
  });
  return (
    <div ref={element} class="chart" role="img" aria-label={`${title}. A table is available.`} />
  );
}

export function Chart(props: Props) {
  const { title, hint, table } = props;
  const [showTable, setShowTable] = useState(false);
  function saveCsv() {
    const lines = [table.head.map((name) => name.replace(/^#/, "")), ...table.rows].map(
      (row) => `"${row.join('","')}"\n`,
    );
    save(new Blob(["\ufeff", ...lines]), "chart.csv");
  }
  return (
    <div>
      <div class="row apart small">
        <p>
          <b>{title}</b> <span class="muted">{hint}</span>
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
      <Canvas {...props} />
      {showTable && (
        <Dialog title={title} onClose={() => setShowTable(false)}>
          <Table label="The chart's numbers" head={table.head}>
            {table.rows.map((row) => (
              <tr key={String(row)}>
                {row.map((cell, index) => (
                  <td key={index} class={table.head[index]?.startsWith("#") ? "number" : undefined}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </Table>
        </Dialog>
      )}
    </div>
  );
}

export const axisStyle = (ink: Ink) => ({
  nameLocation: "middle",
  nameTextStyle: { color: ink("muted"), fontSize: 11 },
  axisLine: { lineStyle: { color: ink("line") } },
  splitLine: { lineStyle: { color: ink("line") } },
});
