import type { ComponentProps } from "preact";
import { Table } from "./layout";

/** A table whose rows wrap on a phone. There a cell's `data-label` stands in for its heading. */
export function Records(props: ComponentProps<typeof Table>) {
  return (
    <div class="records">
      <Table {...props} />
    </div>
  );
}
