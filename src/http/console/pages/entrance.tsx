import { STATUS_CODES } from "node:http";
import type { Caller } from "../../auth.ts";
import { htmlOf } from "../layout.tsx";
import { Said } from "../parts/basics.tsx";

export function signInPage({ next, problem }: { next?: string; problem?: string }): string {
  const body = (
    <form class="panel narrow stack" method="post" action="/sign-in">
      <h1>Sign in</h1>
      {problem && (
        <p class="callout bad" role="alert">
          {problem}
        </p>
      )}
      <input type="hidden" name="next" value={next} />
      <label>
        Your name
        <input name="name" autocomplete="username" maxLength={60} />
        <small>The ledger records it beside what you decide.</small>
      </label>
      <label>
        Token
        <input name="token" type="password" autocomplete="current-password" required />
        <small>The operator, marketing or read token.</small>
      </label>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
  return htmlOf({ title: "Sign in", body }, {});
}

interface Failure {
  status: number;
  message: string;
  caller?: Caller;
  /** The page whose form was refused. */
  back?: string;
  retries?: boolean;
}

export function errorPage({ status, message, caller, back, retries }: Failure): string {
  const title = status === 400 || status === 409 ? "That could not be done" : (STATUS_CODES[status] ?? "Error");
  const body = (
    <div class="panel narrow stack">
      <h1>{title}</h1>
      <p class="message">
        <Said>{message}</Said>
      </p>
      {retries && <p class="muted">This page tries again by itself.</p>}
      <p>
        <a href={back ?? "/"}>{back ? "Go back" : "Go to the overview"}</a>
      </p>
    </div>
  );
  return htmlOf({ title, body, retrySeconds: retries ? 3 : undefined }, { caller });
}
