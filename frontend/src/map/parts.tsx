/** Controls and lists that several of the map's layers share. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useOverview } from "../session";
import { type Choice, Select } from "../ui/forms";
import type { Categories, Scale } from "./view";

export function OffenceSelect(props: {
  all: string;
  value?: string | null;
  onValue: (offence: string) => void;
}) {
  const choices = useOverview().offences.map(
    ({ name, sensitive, police_initiated }): Choice => [
      name,
      name + (sensitive ? " (sensitive)" : police_initiated ? " (police-initiated)" : ""),
    ],
  );
  const value = props.value ?? "";
  if (value && !choices.some(([name]) => name === value)) choices.push([value, value]);
  return (
    <Select
      label="Offence"
      choices={[["", props.all], ...choices]}
      value={value}
      onValue={props.onValue}
    />
  );
}

export interface Ranked {
  /** By default, its place in the list. */
  rank?: number | string;
  name: string;
  figure: string;
  isCurrent: boolean;
  onClick: () => void;
}

export function Ranking({ title, unit, items }: { title: string; unit: string; items: Ranked[] }) {
  const [shown, setShown] = useState(20);
  return (
    <section class="stack tight divided">
      <div class="row apart">
        <h2>{title}</h2>
        <span class="muted small number">{unit}</span>
      </div>
      <ol class="ranking">
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>
            <button type="button" aria-current={item.isCurrent} onClick={item.onClick}>
              <span class="rank">{item.rank ?? index + 1}</span>
              <span class="name">{item.name}</span>
              <b>{item.figure}</b>
            </button>
          </li>
        ))}
      </ol>
      {items.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown + 100)}>
          Show more ({items.length - shown} left)
        </button>
      )}
    </section>
  );
}

export function Legend(props: { scale: Scale | Categories; children?: ComponentChildren }) {
  const { scale } = props;
  return (
    <section class="float legend" aria-label="Legend">
      <b>{scale.title}</b>
      {"steps" in scale ? (
        <ol>
          {scale.steps.map((step) => (
            <li key={step.from}>
              <i style={{ background: `rgb(${step.colour})` }} />
              {step.label}
            </li>
          ))}
        </ol>
      ) : (
        <ul>
          {scale.categories.map(({ name, colour }) => (
            <li key={name}>
              <i style={{ background: `rgb(${colour})` }} />
              {name}
            </li>
          ))}
        </ul>
      )}
      {props.children}
    </section>
  );
}
