import type { ComponentChildren } from "preact";
import type { Draft } from "../../../evidence/drafts.ts";
import { missingKeyOf } from "../../../operations/catalogs/warnings.ts";
import type { PlanText } from "../../../operations/drafts/plan-text.ts";
import { PROVIDER_NAMES } from "../../../plan/plan.ts";
import { offers } from "../../../providers/registry.ts";
import { Panel } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { ROUTES, type RouteName } from "./settings.ts";
import { Field, StepForm, stepPage, Tick } from "./step.tsx";

/** Suggestions only: any model that the provider has may be typed. */
const EXAMPLES: Record<RouteName, Record<string, string>> = {
  footage: {
    atlas: "bytedance/seedance-2.0-fast/image-to-video",
    fal: "fal-ai/veo3.1/fast/image-to-video",
    replicate: "bytedance/seedance-2.0-fast",
    runway: "gen4.5",
    kling: "kling-3.0",
  },
  photo: { atlas: "bria/rmbg-2.0/remove-background" },
  voice: { atlas: "bytedance/seed-audio-1.0" },
  text: { atlas: "deepseek-ai/deepseek-v3.2" },
  vision: { atlas: "qwen/qwen3.5-27b" },
};

export async function modelsStep({ context }: Visit, draft: Draft, plan: PlanText) {
  const missing = await Promise.all(PROVIDER_NAMES.map((name) => missingKeyOf(context, name)));
  const labelOf = (name: string, place: number) =>
    name === "sandbox"
      ? "sandbox: a free rehearsal, never in a feed"
      : missing[place]
        ? `${name} (no key is set)`
        : name;

  function Route({ name, about, children }: { name: RouteName; about: string; children?: ComponentChildren }) {
    const { label, kind, path } = ROUTES[name];
    const providers = PROVIDER_NAMES.flatMap((one, place) => (offers(one, kind) ? [[one, labelOf(one, place)]] : []));
    return (
      <details class="panel" open={plan.has(path)}>
        <summary class="lead">
          <b>{label}</b> <span class="muted">{about}</span>
        </summary>
        <div class="fields">
          <Field plan={plan} name={`${name}.provider`} options={{ "": "None", ...Object.fromEntries(providers) }} />
          <Field
            plan={plan}
            name={`${name}.model`}
            list={`${name}-models`}
            hint={`At atlas, for example: ${EXAMPLES[name].atlas}`}
          />
          <Field plan={plan} name={`${name}.price`} hint="The most US dollars that one may cost." />
          {children}
        </div>
        <datalist id={`${name}-models`}>
          {Object.entries(EXAMPLES[name]).map(([provider, model]) => (
            <option value={model}>{provider}</option>
          ))}
        </datalist>
      </details>
    );
  }

  const content = (
    <StepForm draft={draft} step="models">
      <p>All of this is optional. Without it, your photos are animated on this server, free.</p>
      <Route name="footage" about="A filmed clip of each product, made from its photo.">
        <Field
          plan={plan}
          name="footage.prompt"
          rows={2}
          suggested="Slow orbit around {{ product.name }} in soft studio light"
        />
        <Field
          plan={plan}
          name="footage.duration"
          suggested={plan.has(ROUTES.footage.path) ? undefined : "4"}
          placeholder="as long as the video"
        />
      </Route>
      <Route name="photo" about="Cuts out, cleans or stages the main photo.">
        <Field plan={plan} name="photo.prompt" rows={2} hint="For a model that takes one." />
      </Route>
      <Route name="voice" about="Speaks over the video, with subtitles.">
        <Field plan={plan} name="voice.text" rows={2} suggested="{{ product.name }}" />
      </Route>
      <Route name="text" about="Shortens names, and translates where “File” says so.">
        <Tick plan={plan} name="shorten" />
      </Route>
      <Route name="vision" about="Compares each clip and new photo with the product's own." />
      <Panel title="Limit">
        <div class="fields">
          <Field plan={plan} name="budget" hint="The US dollars that this catalog may spend in a calendar month." />
        </div>
      </Panel>
    </StepForm>
  );
  return stepPage(draft, "models", content);
}
