// Installs the package in an empty folder, as a user would, and makes videos with it.
// It installs the `npm pack` tarball or, with --git, the last commit by its git URL. With --keep the folder stays.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bootstrap, readManifest } from "./bootstrap.js";
import { NEEDED } from "./programs.js";
import { say } from "./run-program.js";
import { projectRoot } from "./tool-paths.js";

bootstrap({ needed: NEEDED });
const { name, version, exports } = readManifest();
const folder = mkdtempSync(join(tmpdir(), "reelqueue-package-"));
const installed = join(folder, "node_modules", name);
// The check must never reach a Redis or a bucket that the developer's shell names.
const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(REDIS|S3|REELQUEUE)_/.test(key)));

const output = (program, args, cwd = folder, own = {}) =>
  execFileSync(program, args, {
    cwd,
    env: { ...env, ...own },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 300_000,
  });
// Commands note their data folder in the home, which must not be the developer's.
const reelqueue = (...args) => output(join(folder, "node_modules/.bin/reelqueue"), args, folder, { HOME: folder });

function packageSource() {
  if (process.argv.includes("--git")) return `git+${pathToFileURL(projectRoot)}`;
  output("npm", ["pack", "--silent", "--pack-destination", folder], projectRoot);
  return `./${name}-${version}.tgz`;
}

const RED_STRIPE = "position: absolute; left: 0; top: 0; width: 100%; height: 40px; background: #f00";

function isRedAtTop(video) {
  const stripe = ["-vf", "crop=iw:30:0:0,scale=1:1:flags=area", "-frames:v", "1", "-pix_fmt", "rgb24"];
  output("ffmpeg", ["-v", "error", "-y", "-i", video, ...stripe, "-f", "rawvideo", "stripe.rgb"]);
  const [red, green, blue] = readFileSync(join(folder, "stripe.rgb"));
  return red > 200 && green < 40 && blue < 40;
}

const CHECKS = {
  installs() {
    writeFileSync(join(folder, "package.json"), "{}");
    output("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", packageSource()]);
  },

  "has its Lua scripts, fonts and other assets"() {
    const assets = readdirSync(join(projectRoot, "src"), { recursive: true }).filter((path) => !/\.tsx?$/.test(path));
    assert.ok(assets.some((path) => path.endsWith(".lua")));
    for (const path of assets.filter((asset) => asset.includes("."))) {
      assert.ok(existsSync(join(installed, "dist/src", path)), `src/${path} is not in the package`);
    }
  },

  "prints its version"() {
    assert.equal(reelqueue("--version").trim(), version);
  },

  "checks the example"() {
    cpSync(join(installed, "examples"), join(folder, "examples"), { recursive: true });
    const report = JSON.parse(reelqueue("check", "examples/catalog.csv", "--plan", "examples/plan.yaml", "--json"));
    assert.ok(report.products.length > 0);
  },

  "exports a typed client"() {
    const script = `console.log(Object.keys(await import("${name}")).length)`;
    assert.ok(Number(output(process.execPath, ["--input-type=module", "-e", script])) > 0);
    assert.match(readFileSync(join(installed, exports["."].types), "utf8"), /export/);
  },

  "makes a video in a built-in style, and one in an edited copy of it"() {
    output("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", "testsrc=size=1200x1200", "-frames:v", "1", "hat.png"]);
    writeFileSync(
      join(folder, "one.csv"),
      "sku,name,description,price,category,image_url\nA,Hat,Warm,9.90,Hats,hat.png\n",
    );
    reelqueue("styles", "card", "--out", "mine.html");
    appendFileSync(join(folder, "mine.html"), `<div style="${RED_STRIPE}"></div>`);
    const common = { duration: 1, captions: { title: "{{ product.name }}" } };
    const templates = [
      { name: "built-in", style: "card", ...common },
      { name: "own", style: "mine.html", ...common },
    ];
    writeFileSync(
      join(folder, "one.json"),
      JSON.stringify({ catalog: "one", currency: "EUR", aspect_ratios: ["1:1"], templates }),
    );
    const { counts } = JSON.parse(reelqueue("run", "one.csv", "--plan", "one.json", "--out", "out", "--json"));
    assert.equal(counts.complete, 2);
    const videos = readdirSync(join(folder, "out"), { recursive: true }).filter((path) => path.endsWith(".mp4"));
    const hasStripe = (template) =>
      isRedAtTop(
        join(
          "out",
          videos.find((path) => path.includes(template)),
        ),
      );
    assert.deepEqual([hasStripe("built-in"), hasStripe("own")], [false, true]);
  },
};

try {
  for (const [claim, check] of Object.entries(CHECKS)) {
    check();
    say(`the package ${claim}`);
  }
} finally {
  if (process.argv.includes("--keep")) say(`its folder is ${folder}`);
  else rmSync(folder, { recursive: true, force: true });
}
