import type { Visit } from "../visit.ts";
import { PostButton, Todo } from "./basics.tsx";

/** What stops the work of every catalog, as `Todo` rows. */
export function stoppagesOf({ overview: { workers, stopped_queues }, caller, url }: Visit) {
  const paused = stopped_queues.filter(({ cause }) => cause === "paused");
  const resume = caller.can("operate") ? (
    <PostButton to="/resume-queues" fields={{ back: url }}>
      {paused.length > 1 ? "Resume them" : "Resume it"}
    </PostButton>
  ) : (
    <small>An operator can resume.</small>
  );
  const names = paused.map(({ queue }) => queue).join(", ");
  return [
    workers.length === 0 && (
      <Todo
        tone="bad"
        title="No worker is running"
        about="Nothing moves, and nothing is lost. An operator must start one."
      />
    ),
    paused.length > 0 && (
      <Todo
        tone="bad"
        title={
          paused.length > 1 ? `These queues are paused, so their work waits: ${names}` : (paused[0]?.problem ?? "")
        }
      >
        {resume}
      </Todo>
    ),
    ...stopped_queues.map(({ cause, problem }) => cause === "unserved" && <Todo tone="bad" title={problem} />),
  ].filter(Boolean);
}
