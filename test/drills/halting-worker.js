// The built worker, with a storage that halts the process at one chosen call. The test then kills it, or wakes it.
// Usage: halting-worker.js BUILD before|after METHOD KEY_PATTERN [NTH]
import { writeSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [build, when, method, pattern, nth = 1] = process.argv.slice(2);
const built = (path) => import(pathToFileURL(`${build}/cli/${path}.js`));
const [{ readConfig }, { storageOf }, { withContext }, { workUntilStopped }] = await Promise.all(
  ["config", "tools", "wiring", "commands/worker"].map(built),
);

function halt() {
  writeSync(2, "halted\n");
  process.kill(process.pid, "SIGSTOP");
}

const config = readConfig();
const real = await storageOf(config);
let calls = 0;
const storage = {
  ...real,
  async [method](key, ...rest) {
    const isThePoint = new RegExp(pattern).test(key) && ++calls === Number(nth);
    if (isThePoint && when === "before") halt();
    const result = await real[method](key, ...rest);
    if (isThePoint && when === "after") halt();
    return result;
  },
};
await withContext(config, { patient: true, logLevel: "debug", storage }, workUntilStopped);
