import type { ComponentChildren } from "preact";
import type { State } from "../../../lifecycle/states.ts";
import { inFormWords } from "../form-words.ts";
import type { Visit } from "../visit.ts";
import { address, catalogPath, isImportId, pathOf, type Query, STATE_WORDS, spaced, type Tone } from "../words.ts";

export type Children = { children?: ComponentChildren };

/** An operation's message, reworded for the console's forms, with its `code` marked up. */
export function Said({ children: message }: { children: string | null | undefined }) {
  return (
    <>
      {inFormWords(message ?? "")
        .split(/`([^`]+)`/)
        .map((part, place) => (place % 2 ? <code>{part}</code> : part))}
    </>
  );
}

export function Warnings({ messages }: { messages: string[] }) {
  return (
    <>
      {messages.map((message) => (
        <p class="callout warn">
          <Said>{message}</Said>
        </p>
      ))}
    </>
  );
}

export function Heading({
  title,
  about,
  children,
}: { title: ComponentChildren; about?: ComponentChildren } & Children) {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="buttons">{children}</div>
    </div>
  );
}

export function Panel({ title, aside, children }: { title: ComponentChildren; aside?: ComponentChildren } & Children) {
  return (
    <section class="panel">
      <header>
        <h2>{title}</h2>
        <div class="buttons">{aside}</div>
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>;
}

export function Badge({ tone, children }: { tone: Tone } & Children) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function StateBadge({ state }: { state: State }) {
  return <Badge tone={STATE_WORDS[state].tone}>{spaced(state)}</Badge>;
}

/** Something that needs a person, with the buttons that deal with it. */
export function Todo({
  tone,
  title,
  about,
  children,
}: { tone: Tone; title: string; about?: string | null } & Children) {
  return (
    <li class={`todo ${tone}`}>
      <div>
        <strong>
          <Said>{title}</Said>
        </strong>
        {about && (
          <p class="muted">
            <Said>{about}</Said>
          </p>
        )}
      </div>
      <div class="buttons">{children}</div>
    </li>
  );
}

interface Column<Row> {
  name: string;
  /** `minor` is left out on a phone, and `prose` gets a line of its own there, before `last`. */
  kind?: "number" | "prose" | "last" | "minor" | "minor number";
  cell(row: Row): ComponentChildren;
}

export function Table<Row>({ rows, columns, class: look }: { rows: Row[]; columns: Column<Row>[]; class?: string }) {
  return (
    <div class="table">
      <table class={look}>
        <thead>
          <tr>
            {columns.map(({ name, kind }) => (
              <th scope="col" class={kind}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ cell, kind }) => (
                <td class={kind}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Facts without a value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(([name, value]) =>
        value ? (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ) : null,
      )}
    </dl>
  );
}

export function Moment({ at }: { at: string }) {
  return <time datetime={at}>{at.slice(0, 19).replace("T", " ")}</time>;
}

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

export function Ago({ at }: { at: string }) {
  const age = Date.now() - Date.parse(at);
  const unit = UNITS.find(([, length]) => age >= length);
  return (
    <time datetime={at} title={at}>
      {unit ? `${Math.floor(age / unit[1])} ${unit[0]} ago` : "just now"}
    </time>
  );
}

export function IdLink({ id }: { id: string }) {
  return (
    <a class="id" href={pathOf(id)} title={id}>
      {id.slice(0, 10)}
    </a>
  );
}

/** By an import's id, or a catalog's name. */
export function ImportLink({ name }: { name: string }) {
  return isImportId(name) ? (
    <>
      import <IdLink id={name} />
    </>
  ) : (
    <a href={catalogPath(name)}>{name}</a>
  );
}

export function Hidden({ fields }: { fields: Query }) {
  return (
    <>
      {Object.entries(fields).map(([name, value]) =>
        value === undefined ? null : <input type="hidden" name={name} value={String(value)} />,
      )}
    </>
  );
}

export function PostButton(props: { to: string; fields?: Query; look?: "primary" | "danger" } & Children) {
  return (
    <form method="post" action={props.to}>
      <Hidden fields={props.fields ?? {}} />
      <button type="submit" class={props.look}>
        {props.children}
      </button>
    </form>
  );
}

interface Selection {
  label: string;
  name: string;
  value?: string;
  hint?: ComponentChildren;
}

/** `options` are values with their words. A value that is not among them is kept as one. */
export function Select({ label, name, value = "", options, hint }: Selection & { options: Record<string, string> }) {
  const all = Object.entries({ ...options, [value]: Object.hasOwn(options, value) ? options[value] : value });
  return (
    <label>
      {label}
      <select name={name}>
        {all
          .toSorted(([a], [b]) => Number(b === "") - Number(a === ""))
          .map(([option, words]) => (
            <option value={option} selected={option === value}>
              {words}
            </option>
          ))}
      </select>
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** One of some values, or any. */
export function Choice({ options, ...rest }: Selection & { options: readonly string[] }) {
  return <Select {...rest} options={{ "": "any", ...Object.fromEntries(options.map((one) => [one, spaced(one)])) }} />;
}

export function Pager(props: { path: string; visit: Visit; next: string | null; anchor?: string }) {
  const {
    path,
    visit: { query },
    next,
    anchor = "",
  } = props;
  if (!next && !query.cursor) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={address(path, { ...query, cursor: undefined }) + anchor}>
          First page
        </a>
      )}
      {next && (
        <a class="button" rel="next" href={address(path, { ...query, cursor: next }) + anchor}>
          Next page
        </a>
      )}
    </nav>
  );
}
