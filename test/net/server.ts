import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback, closed with the test. */
export async function serve(handle) {
  const requests = [];
  const sockets = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  }).on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, requests, sockets, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}
