// Gets a fresh clone ready. This runs before any npm package is there, so it uses Node alone.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { commandToInstall, INSTALLERS } from "./installers.js";
import { fail, run, say } from "./run-program.js";
import { findProgram, projectRoot, toolsBin } from "./tool-paths.js";

export function readManifest(folder = projectRoot) {
  const file = join(folder, "package.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Installs what is lacking, and puts it on the PATH of the programs that this process starts. */
export function bootstrap({ needed = [], optional = [] } = {}) {
  checkNode();
  const lacking = needed.filter((program) => !install(program));
  if (lacking.length > 0) {
    const command = commandToInstall(lacking);
    const advice = command
      ? `Run this, then try again:\n\n  ${command}\n`
      : "Install micromamba, which can fetch them, then try again.";
    fail(`could not install ${namesOf(lacking)}. ${advice}`);
  }
  installPackages();
  const skipped = optional.filter((program) => !install(program));
  if (skipped.length > 0) {
    const fate = process.env.CI ? "fail, since CI is set" : "be skipped";
    say(`could not install ${namesOf(skipped)}. Tests that need one will ${fate}.`);
  }
  process.env.PATH += delimiter + toolsBin;
}

function namesOf(programs) {
  return programs.map(({ provides }) => provides[0]).join(", ");
}

function checkNode() {
  const oldest = readManifest().engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
    fail(`Node ${oldest} or later is needed, and this is ${process.versions.node}.`);
  }
}

function installPackages() {
  const { dependencies, devDependencies } = readManifest();
  const isInstalled = ([name, version]) => readManifest(join(projectRoot, "node_modules", name))?.version === version;
  if (Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  say("running npm ci");
  // No dependency needs its install script, and our own would build before the build is asked for.
  const status = run(["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  if (status !== 0) fail("could not install the npm packages. Run this, then try again:\n\n  npm ci\n");
}

function install(program) {
  const isThere = () => program.provides.every(findProgram);
  if (isThere()) return true;
  say(`${program.provides[0]} is missing`);
  return INSTALLERS.some((installer) => {
    installer(program);
    return isThere();
  });
}
