/** Slow analyses: asks, follows the job if there is one, and asks again. */

import { useState } from "preact/hooks";
import { follow, send } from "./api";
import { useLoad } from "./hooks";
import type { Job } from "./types";

export function useAnalysis<T>(path: string | null, order: unknown) {
  const [job, setJob] = useState<Job>();

  async function load(signal: AbortSignal): Promise<T> {
    setJob(undefined);
    for (;;) {
      const answer = await send<{ result: T; job: Job | null }>("POST", path ?? "", order);
      if (!answer.job) return answer.result;
      try {
        await follow(answer.job.id, setJob, signal);
      } finally {
        if (signal.aborted) send("POST", `/jobs/${answer.job.id}/cancel`);
      }
    }
  }

  const loaded = useLoad(path && JSON.stringify([path, order]), load);
  return { ...loaded, job: loaded.loading ? job : undefined };
}
