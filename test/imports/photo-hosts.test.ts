import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { createPhotoFetcher, KEEP_NOTHING } from "../../src/imports/photos/fetch.ts";
import { askedWaitMs } from "../../src/imports/photos/host-pace.ts";
import { createHttpClient } from "../../src/net/http-client.ts";
import { downloadBehind } from "../../src/net/share-links.ts";
import { photoOf } from "../support/inputs.ts";

const photo = await photoOf();

/** `refuse` gives the status and headers of a refusal, if the request is to get one. */
async function fetchFromHost(count: number, refuse, onTestFinished) {
  const seen = { requests: 0, refusals: 0 };
  const server = createServer((_request, response) => {
    const refusal = refuse();
    seen.requests++;
    seen.refusals += Number(Boolean(refusal));
    response.writeHead(...(refusal ?? [200])).end(refusal ? "" : photo);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const http = createHttpClient({ allowHosts: ["127.0.0.1"] });
  onTestFinished(() => http.close().then(() => server.close()));
  const fetchPhoto = createPhotoFetcher(http, KEEP_NOTHING, 5);
  const urls = Array.from({ length: count }, (_, index) => `http://127.0.0.1:${server.address().port}/${index}.jpg`);
  const photos = await Promise.all(urls.map(fetchPhoto));
  return { ...seen, lost: photos.filter((one) => "problem" in one).length };
}

describe.concurrent("a host that limits its requests", () => {
  test.for([
    ["seconds", 300, (until) => [429, { "retry-after": ((until - Date.now() + 1) / 1000).toFixed(3) }]],
    ["a date", 1000, (until) => [503, { "retry-after": new Date(until).toUTCString() }]],
    ["nothing", 300, () => [429]],
  ])("and says %s loses no photo", async ([, windowMs, refusal], { onTestFinished }) => {
    let [until, served] = [0, 0];
    function refuse() {
      if (Date.now() >= until) [until, served] = [Date.now() + windowMs, 0];
      return ++served > 10 ? refusal(until) : undefined;
    }
    const { lost, refusals } = await fetchFromHost(50, refuse, onTestFinished);
    expect([lost, refusals < 50]).toEqual([0, true]);
  });

  test.for([["3600"], ["0.01"]])("and never relents after %s s is given up", async ([wait], { onTestFinished }) => {
    const { lost, requests } = await fetchFromHost(200, () => [429, { "retry-after": wait }], onTestFinished);
    expect([lost, requests < 50]).toEqual([200, true]);
  });
});

test.each(["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"])(
  "Retry-After as %s is by the host's own clock",
  (asked) => expect(askedWaitMs({ "retry-after": asked, date: "Sun, 06 Nov 1994 08:49:30 GMT" })).toBe(7000),
);

test.each([
  ["https://drive.google.com/file/d/1a-B_c/view?usp=sharing", "https://drive.google.com/uc?export=download&id=1a-B_c"],
  [
    "https://drive.google.com/open?id=1aB&resourcekey=0-x",
    "https://drive.google.com/uc?export=download&id=1aB&resourcekey=0-x",
  ],
  ["https://www.dropbox.com/scl/fi/ab/mug.jpg?rlkey=k&dl=0", "https://www.dropbox.com/scl/fi/ab/mug.jpg?rlkey=k&dl=1"],
  ["https://www.dropbox.com/s/ab/mug.jpg", "https://www.dropbox.com/s/ab/mug.jpg?dl=1"],
  ["https://cdn.shop.example/s/files/1/mug.jpg?v=1", undefined],
])("the file behind %s is at %s", (link, address) => {
  expect(downloadBehind(new URL(link))?.href).toBe(address);
});

test("a local file matches in any letter case, when only one can be meant", async ({ onTestFinished }) => {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-case-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await mkdir(join(folder, "Photos"));
  for (const name of ["catalog.csv", "Photos/Mug.JPG", "Photos/cup.jpg", "Photos/CUP.jpg"])
    await writeFile(join(folder, name), name);
  const { readImage } = (await readLocalFiles({ catalog: join(folder, "catalog.csv") })).submission;
  expect(String(await readImage("photos\\mug.jpg"))).toBe("Photos/Mug.JPG");
  expect(String(await readImage("Photos/CUP.jpg"))).toBe("Photos/CUP.jpg");
  await expect(readImage("Photos/Cup.jpg")).rejects.toThrow("Several files");
  await expect(readImage("../PHOTOS/mug.jpg")).rejects.toThrow("leads outside");
});
