import { connect } from "node:net";
import { serve } from "./server.ts";

/** A proxy that leads every tunnel to `port` on loopback, whatever it is asked for. With a `refusal` it opens none. */
export async function startTunnels(port: number | string) {
  const { server, sockets, url, host } = await serve((_request, response) => response.writeHead(405).end());
  const proxy = { url, host, sockets, asked: [], logins: [], refusal: undefined };
  server.on("connect", (request, client) => {
    proxy.asked.push(request.url);
    proxy.logins.push(request.headers["proxy-authorization"]);
    client.on("error", () => {});
    const refusal = proxy.refusal?.(request.url);
    if (refusal) return client.end(`HTTP/1.1 ${refusal} No\r\ncontent-length: 0\r\n\r\n`);
    const far = connect(Number(port), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(far).pipe(client);
    });
    far.on("error", () => client.destroy());
    client.on("close", () => far.destroy());
  });
  return proxy;
}
