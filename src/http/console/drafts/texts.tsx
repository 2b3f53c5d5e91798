import type { Draft } from "../../../evidence/drafts.ts";
import type { PlanText } from "../../../operations/drafts/plan-text.ts";
import { styleNameOf } from "../../../operations/drafts/previews.ts";
import { BRAND_FILES } from "../../../plan/brand.ts";
import { Panel } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { FIXED_TEXTS, localesOf, readFixedText, SETTINGS } from "./settings.ts";
import { Field, StepForm, stepPage, Tick } from "./step.tsx";
import { NoPreview, Preview, shownProduct } from "./style.tsx";

function BrandFile({ plan, name }: { plan: PlanText; name: string }) {
  const { label, read } = SETTINGS[name] ?? {};
  const [file] = read?.(plan) ?? [];
  return (
    <div>
      <label>
        {label}
        <input type="file" name={`${name}_file`} />
      </label>
      {file && (
        <label class="check">
          <input type="checkbox" name={name} value={file} checked />
          Keep {file}
        </label>
      )}
    </div>
  );
}

function FixedText({ plan, caption, label }: { plan: PlanText; caption: string; label: string }) {
  const [locales, texts] = [localesOf(plan), readFixedText(plan, caption)];
  return (
    <>
      {locales.map((locale, place) => (
        <label>
          {locales.length > 1 ? `${label} in ${locale}` : label}
          <input
            name={caption}
            value={texts[place]}
            placeholder={place > 0 ? texts[0] : "none"}
            lang={locale}
            dir="auto"
          />
        </label>
      ))}
    </>
  );
}

export async function textsStep(visit: Visit, draft: Draft, plan: PlanText) {
  const shown = await shownProduct(visit, draft);
  const content = (
    <>
      <NoPreview draft={draft} shown={shown} />
      <div class="columns">
        <StepForm draft={draft} step="texts">
          <Panel title="Texts">
            <div class="fields">
              {Object.entries(FIXED_TEXTS).map(([caption, label]) => (
                <FixedText plan={plan} caption={caption} label={label} />
              ))}
              <Field plan={plan} name="title" hint="{{ product.name }} stands for each product's name." />
              <Field
                plan={plan}
                name="features"
                rows={3}
                hint="One a line, or {{ product.bullets }} for those of its description."
              />
            </div>
          </Panel>
          <Panel title="Brand">
            <div class="fields">
              {["color", "accent", "background"].map((name) => (
                <Field plan={plan} name={name} placeholder="#00bb55" />
              ))}
              {BRAND_FILES.map((name) => (
                <BrandFile plan={plan} name={name} />
              ))}
            </div>
          </Panel>
          <Tick plan={plan} name="approval" hint="None is in a feed until you have watched it under Review." />
        </StepForm>
        {shown.product && (
          <Panel title="As saved">
            <Preview draft={draft} style={styleNameOf(draft)} product={shown.product} />
          </Panel>
        )}
      </div>
      <script type="module" src="/static/previews.js" />
    </>
  );
  return stepPage(draft, "texts", content);
}
