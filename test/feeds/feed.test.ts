import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { buildFeed } from "../../src/feeds/feed.ts";
import { planProblems } from "../../src/feeds/plan-problems.ts";
import { spreadsheetCsv } from "../../src/feeds/spreadsheet.ts";
import { readPlatformFeedApart } from "../../src/operations/reading/reader.ts";
import { campaign, FOOTAGE, planOf } from "../plan/fixtures.ts";

function video(id, { media, ...fields } = {}) {
  return {
    id,
    product: "hat",
    skus: ["H-S"],
    link: "",
    locale: "en-US",
    ratio: "9:16",
    template: "t",
    variant: id,
    url: `https://v.example/${id}`,
    media: { bytes: 2_000_000, duration: 6, width: 1080, height: 1920, hasAudio: true, ...media },
    ...fields,
  };
}

describe("feeds", () => {
  const skus = ["H-S", "H-M"];
  const videos = [
    video("a", { skus, ratio: "1:1" }),
    video("b", { skus }),
    video("c", { product: "mug", skus: ["M"] }),
  ];
  const [a, b, c] = videos.map(({ url }) => url);

  test.each([
    ["meta", `id,video[0].url,video[1].url\nH-M,${b},${a}\nH-S,${b},${a}\nM,${c},\n`],
    ["google", `id,video_link\nH-M,"${b},${a}"\nH-S,"${b},${a}"\nM,${c}\n`],
    ["tiktok", `sku_id,video_link\nH-M,${b}\nH-S,${b}\nM,${c}\n`],
  ])("%s has a row for each SKU, whatever the order of videos", (platform, csv) => {
    expect(buildFeed(platform, videos, {})).toMatchObject({ csv, rows: 3, unmatched: [] });
    expect(buildFeed(platform, videos.toReversed(), {})).toEqual(buildFeed(platform, videos, {}));
  });

  test("an empty feed has its header", () => {
    expect(buildFeed("meta", [], {}).csv).toBe("id,video[0].url\n");
  });

  test.each([
    ["meta", 20],
    ["google", 10],
    ["tiktok", 1],
  ])("%s takes %i videos an item, and a refused one uses no place", (platform, count) => {
    const many = Array.from({ length: 21 }, (_, index) => video(`v${index}`));
    const { csv, leftOut } = buildFeed(platform, [video("a", { url: "file:///a" }), ...many], {});
    expect(csv.match(/https:/g)).toHaveLength(count);
    expect(leftOut).toHaveLength(22 - count);
    expect(leftOut.at(-1).reason).toContain(`takes ${count} for each item`);
  });

  test("ids stay exact", () => {
    const odd = ["-1", "007", "=A1", 'a,"b"', "Größe 5"];
    expect(parse(buildFeed("tiktok", [video("a", { skus: odd })], {}).csv).map(([id]) => id)).toEqual([
      "sku_id",
      ...odd.toSorted(),
    ]);
  });

  test("Google's links are ASCII with no comma", () => {
    const { csv } = buildFeed("google", [video("a", { url: "https://bücher.example/a,ü b" })], {});
    expect(csv).toContain("H-S,https://xn--bcher-kva.example/a%2C%C3%BC%20b\n");
  });

  test.each([
    ["google", { media: { duration: 5 } }, "Google takes 6 to 240 seconds, not 5."],
    ["google", { ratio: "4:5" }, "Google takes 9:16, 1:1, 16:9, not 4:5."],
    ["google", { media: { width: 480, height: 854 } }, "needs 720 pixels"],
    ["google", { url: `https://v.example/${"a".repeat(2000)}` }, "up to 2000 characters"],
    ["tiktok", { media: { hasAudio: false } }, "needs a sound track"],
    ["tiktok", { media: { bytes: 386_999 } }, "needs 516 kbps or more, not 515"],
    ["tiktok", { ratio: "1:1", media: { width: 600, height: 600 } }, "needs 640 pixels"],
    ["meta", { media: { bytes: 200_000_001 } }, "up to 200 MB"],
    ["meta", { url: "s3://bucket/a" }, "REELQUEUE_PUBLIC_URL"],
    ["meta", { url: "https://v.example/a?X-Amz-Expires=60" }, "expires"],
    ["meta", { skus: [] }, "has no SKU"],
  ])("%s leaves out case %#", (platform, fields, reason) => {
    expect(buildFeed(platform, [video("a", fields)], {})).toMatchObject({
      rows: 0,
      leftOut: [{ video: "a", reason: expect.stringContaining(reason) }],
    });
  });

  test("a SKU that two products share gets neither's video", () => {
    const feed = buildFeed(
      "tiktok",
      [video("a", { skus: ["X", "A"] }), video("b", { product: "mug", skus: ["X"] })],
      {},
    );
    expect(feed).toMatchObject({ rows: 1, unmatched: ["X"], leftOut: [{ video: "b" }] });
  });
});

describe("matching the platform's feed", () => {
  const videos = [
    video("hat", { link: "https://shop.example/hat" }),
    video("mug", { product: "mug", skus: ["M"], link: "https://www.shop.example/index.php?id=5" }),
    video("cap", { product: "mütze", skus: ["mütze"] }),
    video("bag", { product: "bag", skus: ["B"], link: "/bag/" }),
  ];

  async function joined(feed, listed = videos) {
    const { csv, unmatched, leftOut } = buildFeed("tiktok", listed, {
      match: await readPlatformFeedApart(Buffer.from(feed)),
    });
    const rows = parse(csv, { from: 2 }).map(([id, url]) => [id, url.split("/").at(-1)]);
    return { rows: Object.fromEntries(rows), unmatched, leftOut: leftOut.map((each) => each.video) };
  }

  test("joins by SKU, part number, link and handle, and reports both sides", async () => {
    const feed = [
      "id,link,mpn",
      "H-S,,",
      "77,,H-S",
      "007,http://shop.example/index.php?utm_source=x&id=5,",
      "008,http://shop.example/index.php?id=6,",
      "shopify_1,https://shop.example/de/products/m%C3%BCtze?variant=1,",
      "shopify_2,https://shop.example/products/mütze/?variant=2,",
    ];
    expect(await joined(feed.join("\n"))).toEqual({
      rows: { "H-S": "hat", 77: "hat", "007": "mug", shopify_1: "cap", shopify_2: "cap" },
      unmatched: ["008"],
      leftOut: ["bag"],
    });
  });

  test.each([
    ["tabs and a stray quote", 'id\ttitle\tlink\n1\t12" bag, red\thttps://shop.example/bag\n'],
    [
      "help texts above the header",
      '\ufeff"# Required, unique",# Link\r\n\r\nID,Link\r\n1,https://shop.example/bag\r\n',
    ],
    [
      "XML in gzip",
      gzipSync("<rss><channel><item><g:id>1</g:id><link>https://shop.example/bag</link></item></channel></rss>"),
    ],
    ["semicolons", '"title";"sku_id";"link"\n"Bag, red";"1";"https://shop.example/bag"\n;;\n'],
    ["UTF-16", Buffer.from("\ufeffg:id\tg:link\n1\thttps://shop.example/bag", "utf16le")],
  ])("reads a feed with %s", async (_, feed) => {
    expect(await joined(feed)).toMatchObject({ rows: { 1: "bag" }, unmatched: [] });
  });

  test("joins the ids that WooCommerce's plugins make", async () => {
    const listed = [video("mug", { product: "MUG-1", skus: ["MUG-1"], shopIds: ["3054", "3055"] })];
    const ids = ["gla_3054", "MUG-1_3055", "wc_post_id_3055", "3054", "CUP_3054", "gla_9"];
    expect(await joined(`id,title\n${ids.map((id) => `${id},Mug`).join("\n")}`, listed)).toMatchObject({
      rows: Object.fromEntries(ids.slice(0, 4).map((id) => [id, "mug"])),
      unmatched: ["CUP_3054", "gla_9"],
    });
    expect((await joined("id,title\nMUG-1,Mug\n3055,Cup", listed)).unmatched).toEqual(["3055"]);
  });

  test("without it, ids that are no SKUs get a note", () => {
    expect(buildFeed("meta", videos).notes).toEqual([]);
    expect(buildFeed("meta", [video("a", { lacksSku: true })]).notes).toEqual([
      expect.stringContaining("may not know"),
    ]);
  });

  test("does not guess", async () => {
    expect((await joined("id,link\nM,https://shop.example/hat")).unmatched).toEqual(["M"]);
    expect((await joined("id,link\nH-S,https://shop.example/hat\nPACK,https://shop.example/hat")).unmatched).toEqual([
      "PACK",
    ]);
    const onOnePage = videos.map((each) => ({ ...each, link: "https://shop.example/all" }));
    expect(await joined("id,link\n1,https://shop.example/all\nM,https://shop.example/all", onOnePage)).toMatchObject({
      rows: { M: "mug" },
      unmatched: ["1"],
    });
  });

  test.each([
    ["name,link\nMug,a", "no id or sku_id column"],
    ["", "is empty"],
    ['id,link\n1,a\n"2,b\n', "cannot be read"],
    [Buffer.from("id\nGröße", "latin1"), "not UTF-8"],
  ])("refuses case %#", async (feed, message) => {
    await expect(joined(feed)).rejects.toThrow(Refusal);
    await expect(joined(feed)).rejects.toThrow(message);
  });
});

describe("planProblems", () => {
  const platforms = ["meta", "google", "tiktok"];
  const footage = { ...FOOTAGE, params: { resolution: "480p", generate_audio: false } };

  test("names each breach once, for the platforms of the plan", () => {
    const top = { aspect_ratios: ["9:16", "4:5"] };
    expect(planProblems(planOf(campaign(top, { duration: 5 })))).toEqual([]);
    expect(planProblems(planOf(campaign({ ...top, platforms }, { duration: 5 })))).toEqual([
      "Template ugc-demo: Google takes 6 to 240 seconds, not 5.",
      "Template ugc-demo: Google takes 9:16, 1:1, 16:9, not 4:5.",
      "Template ugc-demo: TikTok takes 9:16, 1:1, 16:9, not 4:5.",
    ]);
  });

  test("a small, silent clip matters only where it is the video", () => {
    const top = { platforms: ["tiktok"], aspect_ratios: ["9:16"] };
    expect(planProblems(planOf(campaign(top, { footage })))).toEqual([]);
    expect(planProblems(planOf(campaign(top, { footage, captions: undefined })))).toEqual([
      "Template ugc-demo: TikTok needs 540 pixels on the short side at 9:16, not 480.",
      "Template ugc-demo: TikTok needs a sound track.",
    ]);
  });
});

test("spreadsheetCsv gives a script ids as they are", () => {
  const rows = [["007"], ["4006381333931"], ["3-1"]];
  expect(parse(spreadsheetCsv(["product_id"], rows), { bom: true, from: 2 })).toEqual(rows);
});

test("spreadsheetCsv disarms formulas and leaves numbers alone", () => {
  const csv = spreadsheetCsv(
    ["=h", "b"],
    new Set([
      ["=1+1", " @x"],
      ["-2", -2],
      ["a;=1", null],
      ['ü\n"', "007"],
    ]),
  );
  expect(csv).toBe(`\ufeff'=h,b\n'=1+1,' @x\n'-2,-2\n"a;=1",\n"ü\n""",007\n`);
});
