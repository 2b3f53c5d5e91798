import { describe, expect, it } from "vitest";
import { CATALOG_LIMITS } from "../../src/catalog/limits.ts";
import { brief, IMG, open, pricesIn, read } from "./read.ts";

const HEADER = "sku,name,description,price,category,image_url";
const MUG = `007,Mug,"Big, blue",9.5,Kitchen,${IMG}`;
const clean = read([HEADER, MUG]).products;
const latin = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));

it("reads the plain header", () => {
  expect(read([`${HEADER},Colour`, `${MUG},blue`], { currency: "EUR" })).toEqual({
    census: expect.objectContaining({ products: 1, active: 1, priced: 1, currencies: ["EUR"] }),
    headers: [...HEADER.split(","), "Colour"],
    layout: {
      format: "Sheet",
      container: "CSV",
      encoding: "utf-8",
      delimiter: ",",
      columns: {
        id: "sku",
        name: "name",
        description: "description",
        category: "category",
        image: "image_url",
        price: "price",
      },
    },
    products: [
      {
        id: "007",
        row: 2,
        name: "Mug",
        description: "Big, blue",
        category: "Kitchen",
        brand: "",
        link: "",
        price: "9.50",
        compare_at_price: null,
        price_varies: false,
        currency: "EUR",
        images: [IMG],
        active: true,
        skus: ["007"],
        columns: { Colour: "blue" },
        locales: {},
      },
    ],
    findings: [],
    lastRow: { hash: expect.any(String), isEnded: false, product: "007" },
  });
});

describe("a file as people save it gives the clean file's product", () => {
  const cells = ["007", "Mug", "Big, blue", "9,50", "Kitchen", IMG];
  const joined = (mark) => [HEADER.replaceAll(",", mark), cells.join(mark)];
  it.each([
    ["a BOM before a quoted header", 2, [`\ufeff"sku"${HEADER.slice(3)}`, MUG]],
    ["a BOM after a blank line", 3, ["", `\ufeff${HEADER}`, MUG]],
    ["UTF-16 with a BOM", 2, Buffer.from(`\ufeff${joined("\t").join("\r\n")}`, "utf16le")],
    ["semicolons", 2, joined(";")],
    ["pipes", 2, joined("|")],
    ["a sep= line", 2, ["sep=;", ...joined(";")]],
    ["bare carriage returns", 2, `${HEADER}\r${MUG}\r`],
    ["title and empty rows", 6, ["Products, spring", "", ",,,,,", HEADER, "", MUG, ",,,,,", ""]],
    ["help texts under the header", 3, [HEADER, "# Required,# Required,,,,", MUG]],
    ["the header again", 2, [HEADER, MUG, HEADER]],
    ["other header spellings", 2, [" SKU ,Product Name,DESCRIPTION,Price *,Category,Image-URL", MUG]],
    ["a separator after each row", 2, [HEADER, `${MUG},`]],
    ["an apostrophe guarding the id", 2, [HEADER, `'${MUG}`]],
    ["German headers", 2, ["Art.-Nr.;Bezeichnung;Beschreibung;VK-Preis;Warengruppe;Bild", cells.join(";")]],
    ["Russian headers", 2, ["Артикул;Наименование;Описание;Цена;Категория;Фото", cells.join(";")]],
    ["Turkish capitals", 2, ["STOK KODU;ÜRÜN ADI;AÇIKLAMA;SATIŞ FİYATI;KATEGORİ;ÜRÜN GÖRSELİ", cells.join(";")]],
  ])("%s", (_, row, file) => {
    const catalog = read(file);
    expect(catalog.findings).toEqual([]);
    expect(catalog.products).toEqual([{ ...clean[0], row }]);
  });

  it("composes letters and line ends in texts, but leaves an image's address alone", () => {
    const [product] = read(`sku,name,description,image\r\ne\u0301,Cafe\u0301,"a\r\nb",e\u0301.jpg`).products;
    expect(product).toMatchObject({ id: "é", name: "Café", description: "a\nb", images: ["e\u0301.jpg"] });
  });

  it("counts a cell of several lines as one row", () => {
    expect(read([HEADER, `A,Mug,"a\n\nb",1,,${IMG}`, "", MUG]).products.map(({ row }) => row)).toEqual([2, 4]);
  });
});

describe("encodings", () => {
  it.each([
    ["windows-1254", "I\xfe\xfdkl\xfd A\xf0a\xe7", "Işıklı Ağaç"],
    ["windows-1251", "\xd7\xe0\xe9\xed\xe8\xea", "Чайник"],
    ["windows-1252", "Gr\xf6\xdfe 5 \x80", "Größe 5 €"],
  ])("%s is refused until it is named", (encoding, bytes, name) => {
    const file = latin("sku;name\nT1;", bytes);
    const refused = read(file);
    expect(brief(refused)).toEqual(["null encoding stop_import"]);
    expect(refused.findings[0].reason).toContain(encoding);
    expect(refused.products).toHaveLength(1);
    expect(read(file, { encoding })).toMatchObject({ layout: { encoding }, products: [{ name }] });
  });

  it("lets a BOM win over the option", () => {
    const catalog = read("\ufeffsku,name\nA,Größe", { encoding: "windows-1251" });
    expect(catalog).toMatchObject({ layout: { encoding: "utf-8" }, products: [{ name: "Größe" }] });
  });

  it("reports letters that were lost earlier on their row", () => {
    const catalog = read([HEADER, `A,Gr\ufffdn,,1,,${IMG}`, `B,Mug,Gr\ufffdn,1,,${IMG}`]);
    expect(brief(catalog)).toEqual(["2 name skip_row", "3 description note"]);
  });
});

describe("a file that cannot be read gets one finding with the cause", () => {
  it.each(
    [
      ["workbook", latin("PK\x03\x04\x14\0\0\0\xff"), {}],
      ["Excel workbook", latin("\xd0\xcf\x11\xe0\xa1\xb1"), {}],
      ["has no products", '<?xml version="1.0"?><rss/>', {}],
      ["starts with <urlset>", '<?xml version="1.0"?><urlset/>', {}],
      ["a web page", "<!DOCTYPE html><p>Sign in", {}],
      ["JSON", '[{"sku": "A"}]', {}],
      ["a picture", latin("\x89PNG\r\n"), {}],
      ["an archive of another kind", latin("7z\xbc\xaf\x27"), {}],
      ["utf-16le", Buffer.from(HEADER, "utf16le"), {}],
      ["empty", "", {}],
      ["empty", "\n ,, \n", {}],
      ["no products", HEADER, {}],
      ["no encoding of this name", HEADER, { encoding: "ansi" }],
      ["no such column", [HEADER, MUG], { columns: { id: "Artikel" } }],
      ["can map", [HEADER, MUG], { columns: { colour: "name" } }],
      ["one quoted cell", ['"sku,name,price"', '"A,Mug,1"'], {}],
      ["could each be the price", ["sku,name,price,Price", "A,Mug,1,2"], {}],
      ["limit of 5 MB", [HEADER, `A,Mug,${"x".repeat(CATALOG_LIMITS.cellBytes + 10)},1,,`], {}],
      ["limit of 2000 columns", `sku,name${",x".repeat(5000)}`, {}],
      ["limit of 500 MB", new Uint8Array(CATALOG_LIMITS.fileBytes + 1), {}],
    ].map(([cause, file, options]) => ({ cause, file: () => file, options })),
  )("$cause", async ({ cause, file, options }) => {
    expect((await open(file(), options)).findings).toEqual([
      expect.objectContaining({ action: "stop_import", reason: expect.stringContaining(cause) }),
    ]);
  });

  it("lists the products of a file with no id column", () => {
    const catalog = read(["name,price", "Mug,1", "Cup,2"]);
    expect(brief(catalog)).toEqual(["1 id stop_import"]);
    expect(catalog.products).toMatchObject([
      { id: "", name: "Mug" },
      { id: "", price: "2.00" },
    ]);
  });

  it.each([
    ["the end of the file", `C,Cup,,3,,${IMG}`],
    ["the next quote", `C,"Cup",,3,,${IMG}`],
  ])("stops at a quote that runs on to %s, and lists the rows before it", (_, next) => {
    const catalog = read([HEADER, MUG, `B,"Big pot,,2,,${IMG}`, next]);
    expect(brief(catalog)).toEqual(["3 file stop_import"]);
    expect(catalog.products).toEqual(clean);
  });
});

describe("rows", () => {
  it.each([
    ["bare quotes", `A,Pan 12" wide,,1,,${IMG}`, 'Pan 12" wide'],
    ["an id guarded by a formula", `="008",Cup,,1,,${IMG}`, "Cup"],
    ["a quoted word", `A,"Big" mug,,1,,${IMG}`, '"Big" mug'],
    ["spaces around quotes", `A, "Big, ""blue"" mug" , , 1, , ${IMG}`, 'Big, "blue" mug'],
    ["a database's escapes", `A,"Pan, 12\\" wide",,1,,${IMG}`, 'Pan, 12" wide'],
  ])("reads %s leniently, and says so", (_, row, name) => {
    const catalog = read([HEADER, MUG, row]);
    expect([catalog.products.map((product) => product.name), brief(catalog)]).toEqual([["Mug", name], ["3 file note"]]);
  });

  it("takes an open quote as a letter where tabs part every line alike", () => {
    const catalog = read(["sku\tname\tprice", 'A\t"Big mug\t1', 'B\t"Cup"\t2']);
    expect(catalog.products).toMatchObject([{ name: '"Big mug', price: "1.00" }, { name: "Cup" }]);
  });

  it.each([
    ["a decimal comma", "sku,name,price,image_url", `A,Mug,12,50,${IMG}`],
    ["a comma in the name", "sku,image_url,name,stock,price", `A,${IMG},Mug, large,10,12`],
    ["a comma before an empty last cell", "sku,image_url,name,price,note", `A,${IMG},Mug,1,299.00,`],
    ["a comma under a padded header", "sku,image_url,name,price,,", `A,${IMG},Mug,12,50,`],
    ["a missing cell", "sku,image_url,name,price,cost,stock", `A,${IMG},Mug,5,3`],
    ["a quote closed by the next row's", "sku,name,price,image_url", `A,"Mug,5,${IMG}\nB,Pan 12",6,${IMG}`],
  ])("never shifts a price for %s", (_, header, row) => {
    const catalog = read([header, row], { needsPrice: false });
    expect(catalog.findings).toMatchObject([{ row: 2, product: "A", action: "skip_row" }]);
    expect(pricesIn(catalog)).toEqual([null]);
  });

  it("accepts rows whose empty last cells were dropped", () => {
    const catalog = read(["sku,image_url,name,price,note", `A,${IMG},Mug,5`, `B,${IMG},Cup,6`, `C,${IMG},Pot,7,new`]);
    expect(pricesIn(catalog)).toEqual(["5.00", "6.00", "7.00"]);
  });

  it.each([",Total,950,", "Total,,950,", "3006,Total,950,", "Prices include tax", ",,(EUR),"])(
    "reports %s as no product and goes on",
    (remark) => {
      const catalog = read(["sku,name,price,image_url", `A,Mug,1,${IMG}`, ",,,", remark]);
      expect(catalog.products).toHaveLength(1);
      expect(brief(catalog)).toEqual(["4 id skip_row"]);
      expect(catalog.findings[0].product).toBeUndefined();
    },
  );

  it("stops at a product with no id", () => {
    const catalog = read([HEADER, MUG, `,Cup,,1,,${IMG}`]);
    expect(brief(catalog)).toEqual(["3 id stop_import"]);
    expect(catalog.products[1]).toMatchObject({ id: "", name: "Cup" });
  });

  it("stops at a repeated id, naming both rows", () => {
    const { findings } = read([HEADER, MUG, `7,Cup,,1,,${IMG}`, MUG]);
    expect(findings).toMatchObject([{ row: 4, product: "007", action: "stop_import" }]);
    expect(findings[0].reason).toContain("Rows 2 and 4");
  });

  it("reports ids that a spreadsheet damaged", () => {
    const ids = ["4,04E+12", "#REF!", "3-Mar", "1001.0", "102.85", "0", "12E45"];
    const catalog = read(["sku;name;price;image", ...ids.map((id) => `${id};Mug;1;${IMG}`)]);
    expect(brief(catalog)).toEqual(["2 id skip_row", "3 id skip_row", "4 id note", "5 id note"]);
    expect(catalog.products.map(({ id }) => id)).toEqual(ids);
  });

  it("skips a row with no image or name, and says nothing of an inactive one", () => {
    const catalog = read(["sku,name,price,image_url,status", "A,Mug,1,,", `B,,1,${IMG},`, "C,,ask us,,Draft"]);
    expect(brief(catalog)).toEqual(["2 image skip_row", "3 name skip_row"]);
    expect(catalog.products.map(({ active }) => active)).toEqual([true, true, false]);
  });

  it("takes the SKU beside an empty ID column, and the ID beside an empty SKU column", () => {
    expect(read(["ID,SKU,Name", ",A,Mug"]).products[0].id).toBe("A");
    expect(read(["ID,SKU,Name", "5,,Mug"]).products[0].id).toBe("5");
  });

  it("follows the plan's columns in a language it does not know", () => {
    const columns = { id: "réf", name: "Libellé", price: "Prix", image: "Visuel" };
    const catalog = read(["Catalogue", "RÉF;Libellé;Prix;Visuel", `A;Tasse;7,5;${IMG}`], { columns });
    expect(catalog).toMatchObject({ findings: [], products: [{ id: "A", name: "Tasse", price: "7.50", row: 3 }] });
  });

  it("keeps a header named __proto__ as a column", () => {
    const { columns } = read(["sku,name,__proto__", "A,Mug,x"]).products[0];
    expect(Object.entries(columns)).toEqual([["__proto__", "x"]]);
  });
});
