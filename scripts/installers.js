// Ways to get a program. Each takes its entry in programs.js, and does nothing where it does not apply.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { run, say } from "./run-program.js";
import { findOnPath, toolsBin, toolsFolder } from "./tool-paths.js";

const QUIETLY = { stdio: ["ignore", "ignore", "inherit"] };

const MANAGERS = [
  { name: "apt-get", install: ["install", "-y", "--no-install-recommends"], needsRoot: true },
  { name: "dnf", install: ["install", "-y"], needsRoot: true },
  { name: "apk", install: ["add"], needsRoot: true },
  { name: "pacman", install: ["-S", "--noconfirm"], needsRoot: true },
  { name: "brew", install: ["install"], needsRoot: false },
];

const manager = MANAGERS.find(({ name }) => findOnPath(name));
const isRoot = process.getuid?.() === 0;
let aptListsAreFresh = false;

/** What to put before a command to run it as root. Undefined where sudo would ask for a password in vain. */
function rootPrefix() {
  if (isRoot) return [];
  if (!findOnPath("sudo")) return undefined;
  if (process.stdin.isTTY) return ["sudo"];
  return run(["sudo", "-n", "true"], { stdio: "ignore" }) === 0 ? ["sudo", "-n"] : undefined;
}

function announced(command, options) {
  say(`running ${command.join(" ")}`);
  return run(command, { ...QUIETLY, ...options }) === 0;
}

function refreshAptLists(prefix) {
  if (!aptListsAreFresh) announced([...prefix, "apt-get", "update"]);
  aptListsAreFresh = true;
}

/** Only the named programs get onto PATH: Valkey's package, for one, also has a `redis-server`. */
function expose(programs, folder) {
  mkdirSync(toolsBin, { recursive: true });
  for (const program of programs.filter((name) => existsSync(join(folder, name)))) {
    rmSync(join(toolsBin, program), { force: true });
    symlinkSync(relative(toolsBin, join(folder, program)), join(toolsBin, program));
  }
}

function emptyToolFolder(name) {
  const folder = join(toolsFolder, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(toolsFolder, { recursive: true });
  return folder;
}

function fromSystem({ system }) {
  const name = system?.[manager?.name];
  const prefix = name && (manager.needsRoot ? rootPrefix() : []);
  if (!prefix) return;
  const isApt = manager.name === "apt-get";
  if (isApt) refreshAptLists(prefix);
  announced([
    ...prefix,
    ...(isApt ? ["env", "DEBIAN_FRONTEND=noninteractive"] : []),
    manager.name,
    ...manager.install,
    name,
  ]);
}

/** Unpacks a Debian package without installing it, which would start its service. */
function fromDebianArchive({ provides, debianArchives }) {
  if (!debianArchives || manager?.name !== "apt-get") return;
  if (isRoot) refreshAptLists([]);
  const name = debianArchives.find((known) => run(["apt-cache", "show", known], { stdio: "ignore" }) === 0);
  if (!name) return;
  const folder = emptyToolFolder(name);
  mkdirSync(folder);
  if (!announced(["apt-get", "download", name], { cwd: folder, stdio: "ignore" })) return;
  const [archive] = readdirSync(folder);
  run(["dpkg-deb", "--extract", archive, "."], { cwd: folder });
  rmSync(join(folder, archive));
  expose(provides, join(folder, "usr/bin"));
}

function fromCondaForge({ provides, conda: name }) {
  const client = ["micromamba", "mamba", "conda"].find((program) => findOnPath(program));
  if (!name || !client) return;
  const folder = emptyToolFolder(name);
  const command = [client, "create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", name];
  if (announced(command)) expose(provides, join(folder, "bin"));
}

export const INSTALLERS = [fromSystem, fromDebianArchive, fromCondaForge];

/** The one command that installs these programs on this machine, or undefined if there is none. */
export function commandToInstall(programs) {
  const names = programs.map(({ system }) => system?.[manager?.name]);
  if (!names.every(Boolean)) return undefined;
  return [...(manager.needsRoot && !isRoot ? ["sudo"] : []), manager.name, ...manager.install, ...names].join(" ");
}
