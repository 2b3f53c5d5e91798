import { checkOptions, parseRequest, previewOptions, starterOptions } from "../requests.ts";
import type { Preparation } from "../service.ts";
import type { CheckTools } from "./check.ts";
import type { SentCatalog } from "./submission.ts";

/** The operations that need no Redis, done in this process. Each loads its libraries when it is first called. */
export function localPreparation(tools: CheckTools): Preparation {
  const fileOf = async (sent: SentCatalog) => (await import("./fetch-catalog.ts")).fileOf(tools.http, sent);
  return {
    starterPlan: async (catalog, options = {}) =>
      (await import("./start-plan.ts")).startPlan(
        await fileOf(catalog),
        parseRequest(starterOptions, options).encoding,
      ),
    check: async (sent, options = {}) =>
      (await import("./check.ts")).check(
        tools,
        { ...sent, catalog: await fileOf(sent.catalog) },
        parseRequest(checkOptions, options),
      ),
    listStyles: async () => (await import("./styles.ts")).listStyles(),
    getStyle: async (name) => (await import("./styles.ts")).getStyle(name),
    preview: async (sent, options = {}) =>
      (await import("./preview.ts")).preview(
        tools,
        { ...sent, catalog: await fileOf(sent.catalog) },
        parseRequest(previewOptions, options),
      ),
  };
}
