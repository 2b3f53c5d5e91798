import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { createProgram } from "../../cli/program.ts";
import { projectRoot } from "../../scripts/tool-paths.js";
import { test } from "../support/site-test.ts";
import { findTool } from "../support/tools.ts";
import { metricsOf } from "./scrape.ts";

const promtool = findTool("promtool");
const read = (path: string) => readFileSync(join(projectRoot, path), "utf8");
const distinct = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))].sort();

const rules = parse(read("ops/alerts.yml")).groups.flatMap((group) => group.rules);
const queries = JSON.parse(read("ops/grafana-dashboard.json")).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr.replaceAll("$__rate_interval", "1m")),
);
const runbook = read("docs/runbook.md");
const manual = read("docs/operations.md");

function expectPromtoolToPass(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(promtool, args, { cwd: projectRoot, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
}

test.skipIf(!promtool)("every alert fires when it should, and only then", () => {
  expectPromtoolToPass("test", "rules", "ops/alerts.test.yml");
  expect(distinct(read("ops/alerts.test.yml"), /Reelqueue\w+/g)).toEqual(rules.map(({ alert }) => alert).sort());
});

test.skipIf(!promtool)("Prometheus takes the config and the dashboard's queries", async ({ open }) => {
  const file = join((await open()).dir, "queries.yml");
  const recorded = queries.map((expr, index) => ({ record: `query_${index}`, expr }));
  writeFileSync(file, stringify({ groups: [{ name: "dashboard", rules: recorded }] }));
  expectPromtoolToPass("check", "rules", file);
  expectPromtoolToPass("check", "config", "--syntax-only", "ops/prometheus.yml");
});

test("what the rules and the dashboard select is served, and the manual lists all that is", async ({ open }) => {
  const site = await open();
  await site.submit(1);
  const served = Object.keys(await (await metricsOf(site)).read());
  const expressions = [...rules.map(({ expr }) => expr), ...queries].join("\n");

  for (const selector of distinct(expressions, /reelqueue_\w+(\{.*?\})?/g)) {
    const [name, matchers = ""] = selector.split("{");
    const labels = matchers.replaceAll("!=", "=").match(/\w+="\w+"/g) ?? [];
    const fits = (series: string) => series.split("{")[0] === name && labels.every((label) => series.includes(label));
    expect(served.some(fits), selector).toBe(true);
  }
  expect(distinct(manual, /reelqueue_\w+/g)).toEqual(distinct(served.join("\n"), /^reelqueue_\w+/gm));
});

test("every alert links to its section of the runbook, which has commands", () => {
  const sections = runbook.split(/^## /m).slice(1);
  expect(sections.map((section) => section.split("\n")[0])).toEqual(rules.map(({ alert }) => alert));
  for (const section of sections) expect(section).toContain("```sh");
  for (const { alert, annotations } of rules)
    expect(annotations.runbook).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
});

test("the runbook's commands and options exist", () => {
  const program = createProgram();
  const lines = distinct(runbook, /^reelqueue [^#\n]+/gm);
  expect(lines.length).toBeGreaterThan(10);
  for (const line of lines) {
    const command = program.commands.find((known) => known.name() === line.split(" ")[1]);
    expect(command, line).toBeDefined();
    const options = [...command.options, ...program.options].map(({ long }) => long);
    expect(options, line).toEqual(expect.arrayContaining(distinct(line, /--[\w-]+/g)));
  }
});

test("the manual's table has the variables that the config and the Compose file read", () => {
  const table = manual.split(/^## /m).find((section) => section.startsWith("Environment"));
  const inConfig = distinct(read("cli/config.ts"), /(?<=^ {2})[A-Z][A-Z\d_]+(?=:)/gm);
  const inCompose = distinct(read("docker-compose.yml"), /(?<=\$\{)\w+/g);
  expect(new Set(table.match(/(?<=`)[A-Z][A-Z\d_]+(?=`)/g))).toEqual(new Set([...inConfig, ...inCompose]));
});
