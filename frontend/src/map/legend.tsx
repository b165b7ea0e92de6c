/** The layer's legend, with the keys to what is drawn over it. */

import { Check } from "../ui/forms";
import { Legend } from "./parts";
import type { Categories, Context, Scale } from "./view";

interface Props extends Context {
  scale: Scale | Categories;
  hasBoxes: boolean;
  hasMarked: boolean;
}

export function MapLegend({ state, change, spec, scale, hasBoxes, hasMarked }: Props) {
  return (
    <Legend scale={scale}>
      <div class="row apart">
        {hasBoxes && (
          <span class="check">
            <i class="box" /> Hotspot box
          </span>
        )}
        {spec.kinds.includes("places") && (
          <Check
            label="Show places"
            checked={!!state.places}
            onValue={(on) => change({ places: on ? "1" : "" })}
          />
        )}
      </div>
      {hasMarked && (
        <span class="check">
          <i class="box dot" /> Incidents that weigh most
        </span>
      )}
    </Legend>
  );
}
