import type { Draft } from "../../../evidence/drafts.ts";
import type { Visit } from "../visit.ts";
import { pathOfStep, StepForm, stepPage } from "./step.tsx";

export function planStep(_visit: Visit, draft: Draft) {
  const content = (
    <StepForm draft={draft} step="plan">
      <label>
        The plan, as YAML
        <textarea class="code" name="yaml" rows={30} spellcheck={false}>
          {draft.plan}
        </textarea>
        <small>
          The other steps write this. It can also hold campaigns, markets, variants and further templates.{" "}
          <a href={pathOfStep(draft, "plan.yaml")}>Download it</a>, as saved.
        </small>
      </label>
    </StepForm>
  );
  return stepPage(draft, "plan", content);
}
