import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Form } from "./forms";

export function CloseButton({ onClick }: { onClick: () => void }) {
  return (
    <button type="button" class="icon" aria-label="Close" onClick={onClick}>
      ×
    </button>
  );
}

export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, select")?.focus();
    // Closing it properly hands the focus back to the button that opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onCancel={props.onClose}>
      <div class="stack">
        <div class="row apart">
          <h2 id={id}>{props.title}</h2>
          <CloseButton onClick={props.onClose} />
        </div>
        {props.children}
      </div>
    </dialog>
  );
}

interface ConfirmedProps {
  label: string;
  question: string;
  consequence: string;
  act: () => Promise<unknown>;
}

/** A button that asks before it acts. */
export function Confirmed({ label, question, consequence, act }: ConfirmedProps) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const keep = (
    <button type="button" onClick={close}>
      Cancel
    </button>
  );
  return (
    <>
      <button type="button" class="link danger" onClick={() => setAsking(true)}>
        {label}
      </button>
      {asking && (
        <Dialog title={question} onClose={close}>
          <div class="grave">
            <Form submit={label} onSubmit={() => act().then(close)} beside={keep}>
              <p>{consequence}</p>
            </Form>
          </div>
        </Dialog>
      )}
    </>
  );
}
