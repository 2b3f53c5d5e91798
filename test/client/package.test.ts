import { execFile } from "node:child_process";
import { copyFile, cp, mkdir, symlink, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect } from "vitest";
import { projectRoot } from "../../scripts/tool-paths.js";
import { buildFolder } from "../support/build.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";

const SCRIPTS = join(projectRoot, "examples/scripts");

const tools = ["curl", "jq"].map(findTool);
const PATH = [...tools.filter(Boolean).map(dirname), process.env.PATH].join(delimiter);

const runIn = ({ dir }, [program, ...args], env = {}) =>
  promisify(execFile)(program, args, { cwd: dir, env: { PATH, ...env } });

/** Makes the site's folder a project that depends on this run's build. Its dependencies are left out unless asked for. */
async function install({ dir }, { dependencies }) {
  const installed = join(dir, "node_modules/reelqueue");
  await mkdir(installed, { recursive: true });
  await writeFile(join(dir, "package.json"), '{ "type": "module" }');
  await copyFile(join(projectRoot, "package.json"), join(installed, "package.json"));
  if (dependencies) await symlink(buildFolder(), join(installed, "dist"));
  else await cp(buildFolder(), join(installed, "dist"), { recursive: true });
}

async function openWithServer(open) {
  const site = await open();
  const { url, tokens } = await serveSite(site);
  await site.write(2);
  return { site, env: { REELQUEUE_SERVER: url, REELQUEUE_TOKEN: tokens.marketing } };
}

describe.concurrent("the package", () => {
  test("importing it loads none of its dependencies", async ({ open }) => {
    const site = await open();
    await install(site, { dependencies: false });
    const script = 'console.log(typeof (await import("reelqueue")).createClient)';
    expect((await runIn(site, [process.execPath, "--input-type=module", "-e", script])).stdout).toBe("function\n");
  });

  test("the TypeScript example passes a strict type check, and prints each video's link", async ({ open }) => {
    const { site, env } = await openWithServer(open);
    await install(site, { dependencies: true });
    await copyFile(join(SCRIPTS, "import-catalog.ts"), join(site.dir, "example.ts"));
    const misuse = '// @ts-expect-error\ncreateClient({ server: "", token: "" }).listJobs({ state: "gone" });';
    await writeFile(join(site.dir, "misuse.ts"), `import { createClient } from "reelqueue";\n${misuse}`);
    const types = ["--types", "node", "--typeRoots", join(projectRoot, "node_modules/@types")];
    const tsc = [process.execPath, join(projectRoot, "node_modules/typescript/bin/tsc"), "--strict", "--skipLibCheck"];
    await runIn(site, [...tsc, "--module", "nodenext", ...types, "example.ts", "misuse.ts"]);

    const { stdout } = await runIn(site, [process.execPath, "example.js", "catalog.csv", "plan.yaml"], env);
    expect(stdout).toMatch(/^(P[12]\t[\w-]+\t9:16\tcomplete\thttp:\S+\.mp4\n){2}$/);
  });

  test.skipIf(!tools.every(Boolean))("the curl example prints the results, or the problem", async ({ open }) => {
    const { site, env } = await openWithServer(open);
    const example = (catalog) =>
      runIn(site, ["sh", join(SCRIPTS, "import-catalog.sh"), catalog, "plan.yaml", "photo.jpg"], env);
    expect((await example("catalog.csv")).stdout.match(/^P\d,.*,complete,.*\/v\/.*/gm)).toHaveLength(2);
    await expect(example("plan.yaml")).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringContaining("was rejected"),
    });
  });
});
