import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Below the range that the system hands to outgoing connections, so a port stays free while its server is down. */
const PORTS = { first: 10_000, count: 20_000 };

export async function freePort(): Promise<number> {
  for (;;) {
    const probe = createServer().listen(PORTS.first + Math.floor(Math.random() * PORTS.count), "127.0.0.1");
    try {
      await once(probe, "listening");
    } catch {
      continue;
    }
    const { port } = probe.address() as AddressInfo;
    await once(probe.close(), "close");
    return port;
  }
}

// The shell kills the server when its own input closes, which happens however the test process ends.
const TETHER = `
exec 3<&0
"$@" 3<&- &
server=$!
echo $server >&4
(trap '' INT; read _ <&3; kill -9 $server) >/dev/null 2>&1 4>&- &
wait $server`;

export interface ServerProcess {
  pid: number;
  /** SIGKILL; resolves when the process is gone. */
  kill(): Promise<void>;
}

/** Starts a server that cannot outlive this process, and waits until `isReady` holds. */
export async function startServer(
  command: string[],
  isReady: () => Promise<boolean>,
  env: Record<string, string> = {},
): Promise<ServerProcess> {
  const shell = spawn("/bin/sh", ["-c", TETHER, "sh", ...command], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "pipe", "ignore", "pipe"],
  });
  let output = "";
  for (const stream of [shell.stdout, shell.stderr]) {
    stream?.on("data", (chunk) => {
      output = (output + chunk).slice(-4000);
    });
  }
  const exited = once(shell, "exit");
  const [pid] = await once(shell.stdio[4], "data");
  const kill = async () => {
    shell.stdin?.destroy();
    await exited;
  };

  const deadline = Date.now() + 60_000;
  while (!(await isReady().catch(() => false))) {
    if (shell.exitCode !== null || Date.now() > deadline) {
      await kill();
      throw new Error(`${command[0]} did not start:\n${output}`);
    }
    await sleep(20);
  }
  return { pid: Number(String(pid)), kill };
}
