// What `npm run NAME` does. Each task first installs what it lacks.
import { join } from "node:path";
import { bootstrap } from "./bootstrap.js";
import { FOR_TESTS, NEEDED } from "./programs.js";
import { run, runOrExit } from "./run-program.js";
import { findOnPath, projectRoot } from "./tool-paths.js";

const [task, ...args] = process.argv.slice(2);
const node = process.execPath;
const packageBin = (name) => join(projectRoot, "node_modules/.bin", name);

function prepare(programs) {
  bootstrap(programs);
  runOrExit([node, "scripts/build.js"]);
}

/** Ctrl-C reaches the program too. Ignoring it here keeps the prompt away until the program has wound down. */
function runToEnd(command) {
  process.on("SIGINT", () => {});
  return run([...command, ...args]);
}

function demo() {
  const usersPath = process.env.PATH;
  prepare({ needed: NEEDED });
  const example = ["examples/catalog.csv", "--plan", "examples/plan.yaml"];
  const status = runToEnd([node, "dist/cli/main.js", "run", ...example, "--out", "out/demo"]);
  if (status !== 0) return status;

  const allOnPath = NEEDED.flatMap(({ provides }) => provides).every((name) => findOnPath(name, usersPath));
  console.log(`
Bull Board:  ${allOnPath ? "" : 'PATH="$PATH:$PWD/.tools/bin" '}npx reelqueue serve
             then open http://127.0.0.1:3000/queues; the command says where your sign-in token is.`);
  return 0;
}

const TASKS = {
  demo,
  test() {
    prepare({ needed: NEEDED, optional: FOR_TESTS });
    return runToEnd([packageBin("vitest"), "run"]);
  },
  drill() {
    prepare({ needed: NEEDED, optional: FOR_TESTS.filter(({ provides }) => /minio|valkey|openssl/.test(provides[0])) });
    return runToEnd([packageBin("tsx"), "test/drills/main.ts"]);
  },
  bench() {
    prepare({ needed: NEEDED });
    return runToEnd([packageBin("tsx"), "bench/main.ts"]);
  },
  lint() {
    bootstrap();
    return Math.max(run([packageBin("biome"), "check", ...args]), run([packageBin("tsc"), "--noEmit"]));
  },
};

process.exitCode = TASKS[task]();
