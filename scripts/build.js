// Compiles the source to dist/, with the files that it opens at run time (Lua, fonts, styles) beside it.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { include } = JSON.parse(readFileSync("tsconfig.json", "utf8"));
const { bin } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
const compiler = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
for (const folder of include.filter(existsSync)) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: (path) => !/\.tsx?$/.test(path) });
}
if (existsSync(bin.reelqueue)) chmodSync(bin.reelqueue, 0o755);
process.exit(compiler.status ?? 1);
