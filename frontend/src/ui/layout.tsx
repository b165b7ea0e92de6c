import { type ComponentChildren, Fragment } from "preact";

interface CardProps {
  title: string;
  about?: ComponentChildren;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Card({ title, about, action, children }: CardProps) {
  return (
    <section class="card stack">
      <div class="stack tight">
        <div class="row apart">
          <h2>{title}</h2>
          {action}
        </div>
        {about && <p class="muted">{about}</p>}
      </div>
      {children}
    </section>
  );
}

/** A heading that starts with # stands over numbers. */
export function Table(props: { label: string; head: string[]; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table must scroll by keyboard
    <section class="scroll" aria-label={props.label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {props.head.map((text) => (
              <th key={text} class={text.startsWith("#") ? "number" : undefined}>
                {text.replace(/^#/, "") || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </section>
  );
}

export function Figure({ value, children }: { value: string; children: ComponentChildren }) {
  return (
    <p>
      <span class="figure">{value}</span> <span class="muted">{children}</span>
    </p>
  );
}

/** Empty values are left out. */
export function Facts({ of }: { of: [string, string | null | undefined | false][] }) {
  return (
    <dl class="facts">
      {of
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
