/** A table as a CSV file. */

import { save } from "../api";

/** A heading that starts with # stands over numbers. */
export interface Figures {
  head: string[];
  rows: string[][];
}

const NUMBER = /^[-+−]?[\d,.]+%?$/;
const FORMULA = /(^|[;\t\r\n])([\s"]*[-=+@\uff1d\uff0b\uff0d\uff20])/g;

/** Text stays text when a spreadsheet opens the file. */
function saveCsv({ head, rows }: Figures, name: string) {
  const cell = (text: string) =>
    `"${(NUMBER.test(text) ? text.replace("−", "-") : text.replace(FORMULA, "$1'$2")).replaceAll('"', '""')}"`;
  const lines = [head.map((text) => text.replace(/^#/, "")), ...rows];
  save(new Blob(["\ufeff", ...lines.map((row) => `${row.map(cell).join()}\n`)]), `${name}.csv`);
}

export function Download({ name, figures }: { name: string; figures: Figures }) {
  return (
    <button type="button" class="link" onClick={() => saveCsv(figures, name)}>
      Download
    </button>
  );
}
