import { useState } from "preact/hooks";
import { upload } from "../api";
import { useAction } from "../hooks";
import { Problem, Progress } from "./feedback";

interface Props {
  title: string;
  formats: string;
  /** What is shown while `onUploaded` works. */
  working?: string;
  onUploaded: (id: number, name: string) => Promise<unknown>;
}

export function FileDrop({ title, formats, working = "Reading the file", onUploaded }: Props) {
  const action = useAction();
  const [sending, setSending] = useState<{ share: number; control: AbortController }>();

  async function take(file: File) {
    const control = new AbortController();
    const report = (share: number) => setSending({ share, control });
    report(0);
    const id = await upload(file, report, control.signal).finally(() => setSending(undefined));
    await onUploaded(id, file.name);
  }

  if (sending) {
    return (
      <Progress step="Uploading" share={sending.share} onCancel={() => sending.control.abort()} />
    );
  }
  if (action.busy) return <Progress step={working} />;
  return (
    <>
      <label class="drop">
        <strong>{title}</strong>
        <span class="muted">or drop it here. {formats}</span>
        <input
          type="file"
          onChange={({ currentTarget: { files } }) => {
            const file = files?.[0];
            if (file) action.run(() => take(file));
          }}
        />
      </label>
      <Problem text={action.error} />
    </>
  );
}
