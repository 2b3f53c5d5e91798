import { hashJson } from "../../../base/hash.ts";
import type { Draft } from "../../../evidence/drafts.ts";
import type { PlanText } from "../../../operations/drafts/plan-text.ts";
import { editableStyle, previewChoices, styleNameOf } from "../../../operations/drafts/previews.ts";
import { isBuiltIn, RATIOS } from "../../../plan/wanted.ts";
import { Hidden, Panel, Select } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { address } from "../words.ts";
import { SETTINGS } from "./settings.ts";
import { Field, Problem, pathOfStep, problemIn, StepForm, stepPage, stepsNamedIn } from "./step.tsx";

type Shown = Awaited<ReturnType<typeof previewChoices>>;

/** With a plan that is not valid, the page says why and shows no preview. */
export async function shownProduct({ context, query }: Visit, draft: Draft): Promise<Shown> {
  return problemIn(draft) ? { products: [], problem: undefined } : previewChoices(context, draft, query.product);
}

export function NoPreview({ draft, shown: { problem } }: { draft: Draft; shown: Shown }) {
  if (!problem) return null;
  const steps = stepsNamedIn(problem).map((step) => (step === "plan" ? "file" : step));
  return <Problem draft={draft} message={`There is no preview. ${problem}`} steps={steps} />;
}

export function Preview({ draft, style, product }: { draft: Draft; style: string; product?: string }) {
  // The version keeps a browser from showing the video of an earlier state.
  const src = address(pathOfStep(draft, "preview.mp4"), { style, product, v: hashJson(draft).slice(0, 8) });
  return product ? (
    <div class="preview">
      <video src={src} aria-label={`Preview in the style ${style}`} autoplay loop muted playsInline controls />
      <small>Drawing it…</small>
    </div>
  ) : null;
}

function ProductChoice({ action, shown: { products, product } }: { action: string; shown: Shown }) {
  const options = Object.fromEntries(products.map(({ id, name }) => [id, (name || id).slice(0, 60)]));
  return products.length > 1 ? (
    <form class="inline" action={action}>
      <Select label="Product to show" name="product" value={product ?? products[0]?.id} options={options} />
      <button type="submit">Show</button>
    </form>
  ) : null;
}

export async function styleStep(visit: Visit, draft: Draft, plan: PlanText) {
  const [builtIn, shown, current] = [
    await visit.service.listStyles(),
    await shownProduct(visit, draft),
    styleNameOf(draft),
  ];
  const own = new Set([current, ...draft.assets.map(({ name }) => name)].filter((name) => name.endsWith(".html")));
  const styles = [...[...own].map((name) => ({ name, description: "Your own." })), ...builtIn];
  const ratios = plan.has(["aspect_ratios"]) ? SETTINGS.ratios?.read(plan) : ["9:16"];
  const content = (
    <>
      <NoPreview draft={draft} shown={shown} />
      <ProductChoice action={pathOfStep(draft, "style")} shown={shown} />
      <StepForm draft={draft} step="style" also={{ html: "Save and edit its HTML" }}>
        <div class="styles">
          {styles.map(({ name, description }) => (
            <div class="panel">
              <Preview draft={draft} style={name} product={shown.product} />
              <label class="check lead">
                <input type="radio" name="style" value={name} checked={name === current} />
                {name}
                <small>{description}</small>
              </label>
            </div>
          ))}
        </div>
        <Panel title="Size">
          <div class="fields">
            <fieldset class="buttons">
              <legend>Shapes</legend>
              {RATIOS.map((ratio) => (
                <label class="check">
                  <input type="checkbox" name="ratios" value={ratio} checked={ratios?.includes(ratio)} />
                  {ratio}
                </label>
              ))}
            </fieldset>
            <Field plan={plan} name="duration" placeholder="6" />
          </div>
        </Panel>
      </StepForm>
      <script type="module" src="/static/previews.js" />
    </>
  );
  return stepPage(draft, "style", content);
}

export async function htmlStep(visit: Visit, draft: Draft) {
  const [{ name, html }, shown] = [await editableStyle(visit.context, draft), await shownProduct(visit, draft)];
  const style = styleNameOf(draft);
  const content = (
    <>
      <NoPreview draft={draft} shown={shown} />
      <form
        class="columns"
        method="post"
        action={pathOfStep(draft, "html")}
        enctype="multipart/form-data"
        data-try={pathOfStep(draft, "try")}
      >
        <div>
          <Hidden fields={{ product: shown.product }} />
          <label>
            {isBuiltIn(style) ? `A copy of ${style}, saved as ${name}` : name}
            <textarea class="code" name="html" rows={32} spellcheck={false}>
              {html}
            </textarea>
          </label>
          <div class="buttons">
            <button type="submit">Save</button>
            <button type="submit" class="primary" name="then" value="texts">
              Save and go on
            </button>
            {!isBuiltIn(style) && <a href={pathOfStep(draft, "style.html")}>Download</a>}
          </div>
        </div>
        <div>
          <section class="panel" id="frames" aria-live="polite" hidden>
            <header>
              <h2>As you type</h2>
              <small />
            </header>
            <p class="message lead" />
            <img alt="Frames through the video's time" />
          </section>
          <Panel title="As saved">
            <Preview draft={draft} style={style} product={shown.product} />
          </Panel>
        </div>
      </form>
      <script type="module" src="/static/previews.js" />
    </>
  );
  return stepPage(draft, "style", content);
}
