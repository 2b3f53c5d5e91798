import { checkOptions, parseRequest, previewOptions, starterOptions } from "../requests.ts";
import type { Preparation } from "../service.ts";
import type { CheckTools } from "./check.ts";

/** The operations that need no Redis, done in this process. Each loads its libraries when it is first called. */
export function localPreparation(tools: CheckTools): Preparation {
  return {
    starterPlan: async (catalog, options = {}) =>
      (await import("./start-plan.ts")).startPlan(catalog, parseRequest(starterOptions, options).encoding),
    check: async (submission, options = {}) =>
      (await import("./check.ts")).check(tools, submission, parseRequest(checkOptions, options)),
    listStyles: async () => (await import("./styles.ts")).listStyles(),
    getStyle: async (name) => (await import("./styles.ts")).getStyle(name),
    preview: async (submission, options = {}) =>
      (await import("./preview.ts")).preview(tools, submission, parseRequest(previewOptions, options)),
  };
}
