import { once } from "node:events";
import { createServer } from "node:http";
import { photoOf } from "../test/support/inputs.ts";

export const SHOP_IS_ALLOWED = { REELQUEUE_ALLOW_HOSTS: "127.0.0.1" };

/** Serves its file, and other bytes at each photo's address, which it says have not changed when asked. */
export async function startShop() {
  const photo = await photoOf();
  const server = createServer(({ url, headers }, response) => {
    if (url === "/feed.csv") return response.end(shop.file);
    if (headers["if-none-match"]) return response.writeHead(304).end();
    shop.bodies++;
    const comment = Buffer.from(`\xff\xfe\x00\x12${url.padEnd(16)}`, "latin1");
    response.writeHead(200, { etag: '"1"' }).end(Buffer.concat([photo.subarray(0, 2), comment, photo.subarray(2)]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const shop = {
    file: "",
    bodies: 0,
    host,
    /** Cells for `catalogOf`: products with a photo each. */
    rows: (count: number) =>
      Array.from({ length: count }, (_, index) => ({ image_url: `http://${host}/${index}.jpg` })),
    close: () => server.close().closeAllConnections(),
  };
  return shop;
}
