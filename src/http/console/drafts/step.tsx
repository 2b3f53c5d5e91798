import type { ComponentChildren } from "preact";
import { messageOf, Refusal } from "../../../base/errors.ts";
import type { Draft } from "../../../evidence/drafts.ts";
import { PlanText } from "../../../operations/drafts/plan-text.ts";
import { refuseImpossibleRoutes } from "../../../operations/preparation/routes.ts";
import { parsePlan } from "../../../plan/plan.ts";
import { inFormWords } from "../form-words.ts";
import type { Page } from "../layout.tsx";
import { type Children, Heading, Said, Select } from "../parts/basics.tsx";
import { SETTINGS, STEPS, type Step } from "./settings.ts";

export const pathOfStep = ({ id }: Draft, step: string) => `/drafts/${id}/${step}`;

function stepAfter(step: Step): Step {
  const steps = (Object.keys(STEPS) as Step[]).filter((one) => one !== "plan" || step === "plan");
  return steps[steps.indexOf(step) + 1] ?? "price";
}

/** What is wrong with the plan, and the steps whose fields that is about. */
export function problemIn({ plan }: Draft): { message: string; steps: Step[] } | undefined {
  try {
    return void refuseImpossibleRoutes(parsePlan(plan));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { message: messageOf(error), steps: stepsNamedIn(messageOf(error)) };
  }
}

export function stepsNamedIn(message: string): Step[] {
  const words = inFormWords(message);
  const named = Object.values(SETTINGS).filter(({ label }) => words.includes(`“${label.split(":")[0]}`));
  return named.length > 0 ? [...new Set(named.map(({ step }) => step))] : ["plan"];
}

export function Problem({ draft, message, steps }: { draft: Draft; message: string; steps: Step[] }) {
  return (
    <div class="callout bad stack" role="alert">
      <p class="message">
        <Said>{message}</Said>
      </p>
      <div class="buttons">
        {steps.map((step) => (
          <a href={pathOfStep(draft, step)}>Go to “{STEPS[step]}”</a>
        ))}
      </div>
    </div>
  );
}

export function stepPage(draft: Draft, current: Step, content: ComponentChildren): Page {
  const plan = PlanText.of(draft.plan);
  const problem = problemIn(draft);
  const templates = plan?.keys(["templates"]).length ?? 0;
  const body = (
    <>
      <Heading
        title={plan?.text(["catalog"]) || "Draft"}
        about={`A draft from ${draft.catalog.name}. Nothing is made or bought before the last step.`}
      />
      <nav class="tabs steps" aria-label="Steps">
        {(Object.keys(STEPS) as Step[]).map((step) => (
          <a href={pathOfStep(draft, step)} aria-current={step === current ? "step" : undefined}>
            {STEPS[step]}
          </a>
        ))}
      </nav>
      {problem && (
        <Problem draft={draft} message={problem.message} steps={problem.steps.filter((step) => step !== current)} />
      )}
      {templates > 1 && !["plan", "price"].includes(current) && (
        <p class="callout busy">
          The plan has {templates} templates. These fields change the first, and “Plan” has them all.
        </p>
      )}
      {content}
    </>
  );
  return { title: `${STEPS[current]} · draft`, section: "/catalogs", body };
}

/** Enter saves and stays, since the first button is the one that it presses. */
export function StepForm(props: { draft: Draft; step: Step; also?: Record<string, string> } & Children) {
  const { draft, step, also = {}, children } = props;
  return (
    <form class="stack" method="post" action={pathOfStep(draft, step)} enctype="multipart/form-data">
      {children}
      <div class="buttons">
        <button type="submit">Save</button>
        {Object.entries(also).map(([next, label]) => (
          <button type="submit" name="then" value={next}>
            {label}
          </button>
        ))}
        <button type="submit" class="primary" name="then" value={stepAfter(step)}>
          Save and go on
        </button>
      </div>
    </form>
  );
}

interface FieldProps {
  plan: PlanText;
  name: string;
  hint?: ComponentChildren;
  /** Stands in the field while the plan has no value. */
  suggested?: string;
  placeholder?: string;
  list?: string;
  rows?: number;
  options?: Record<string, string>;
}

export function Field({ plan, name, hint, suggested, options, rows, placeholder, list }: FieldProps) {
  const setting = SETTINGS[name];
  const [value = suggested] = setting?.read(plan) ?? [];
  if (options) return <Select label={setting?.label ?? ""} {...{ name, value, options, hint }} />;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch is one
    <label>
      {setting?.label}
      {rows ? (
        <textarea name={name} rows={rows} dir="auto" placeholder={placeholder}>
          {value}
        </textarea>
      ) : (
        <input
          type="text"
          name={name}
          value={value}
          dir="auto"
          autocomplete="off"
          placeholder={placeholder}
          list={list as string}
        />
      )}
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function Tick({ plan, name, hint }: FieldProps) {
  const setting = SETTINGS[name];
  return (
    <label class="check">
      <input type="checkbox" name={name} checked={setting?.read(plan).includes("on")} />
      {setting?.label}
      {hint && <small>{hint}</small>}
    </label>
  );
}
