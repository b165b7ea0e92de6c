import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { send } from "../api";
import type { Loaded } from "../hooks";
import type { Job } from "../types";

export function Problem({ text }: { text?: string | null }) {
  return text ? (
    <p class="notice error" role="alert">
      {text}
    </p>
  ) : null;
}

export function Notes({ notes, tone = "warning" }: { notes: string[]; tone?: string }) {
  return notes.map((note) => (
    <p key={note} class={`notice ${tone}`} role="status">
      {note}
    </p>
  ));
}

export function Progress(props: { step: string; share?: number; onCancel?: () => void }) {
  return (
    <div class="stack tight" role="status">
      <div class="row apart">
        <span>{props.step}…</span>
        {props.onCancel && (
          <button type="button" class="link" onClick={props.onCancel}>
            Cancel
          </button>
        )}
      </div>
      <progress aria-label={props.step} {...(props.share ? { value: props.share } : {})} />
    </div>
  );
}

export function JobProgress({ job }: { job: Job }) {
  const cancel = () => send("POST", `/jobs/${job.id}/cancel`);
  return <Progress step={job.step} share={job.progress} onCancel={cancel} />;
}

/** Shows its children once the data is there, and until then why not. */
export function Awaited<T>(props: { of: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, reload } = props.of;
  if (data !== undefined) return <>{props.children(data)}</>;
  if (!error) return <p class="muted">Loading…</p>;
  return (
    <div class="stack tight">
      <Problem text={error} />
      <button type="button" class="link" onClick={reload}>
        Try again
      </button>
    </div>
  );
}

export function Secret({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <div class="stack tight">
      <code class="secret">{text}</code>
      <div>
        <button type="button" onClick={copy}>
          {copied ? "Copied" : "Copy"}
        </button>
      </div>
    </div>
  );
}
