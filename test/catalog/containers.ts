import { buffer } from "node:stream/consumers";
import writeWorkbook from "write-excel-file/node";
import { ZipFile } from "yazl";

/* The same rows as each kind of file. A row is an object in the words of Google's feed. */

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const elements = (row, prefix = "") =>
  Object.entries(row)
    .map(([name, text]) => (text ? `<${prefix}${name}>${escaped(text)}</${prefix}${name}>` : ""))
    .join("");
const GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"';

export const rssAround = (items) =>
  `<?xml version="1.0"?>\n<rss ${GOOGLE}><channel><title>Shop</title>${items}</channel></rss>`;
export const rssOf = (rows) => rssAround(rows.map((row) => `<item>${elements(row, "g:")}</item>`).join("\n"));

export function atomOf(rows) {
  const entry = ({ title, description, link, ...rest }) =>
    `<entry><id>urn:1</id>${elements({ title, summary: description })}<link href="${escaped(link)}"/>${elements(rest, "g:")}</entry>`;
  return `<feed xmlns="http://www.w3.org/2005/Atom" ${GOOGLE}><title>Shop</title>${rows.map(entry).join("")}</feed>`;
}

export function ymlOf(rows) {
  const categories = rows.map((row, id) => `<category id="${id}">${escaped(row.product_type)}</category>`);
  const offers = rows.map((row, categoryId) => {
    const [[now, currencyId], [before]] = [row.sale_price || row.price, row.sale_price && row.price].map((price) =>
      price.split(" "),
    );
    const fields = { name: row.title, description: row.description, url: row.link, picture: row.image_link };
    const offer = elements({ ...fields, price: now, oldprice: before, currencyId, categoryId: `${categoryId}` });
    return `<offer id="${escaped(row.id)}" group_id="${row.item_group_id}" available="${row.availability === "in_stock"}">${offer}</offer>`;
  });
  return `<!DOCTYPE yml_catalog SYSTEM "shops.dtd"><yml_catalog><shop><categories>${categories.join("")}</categories><offers>${offers.join("")}</offers></shop></yml_catalog>`;
}

/** Each sheet is its name and its rows of cells. */
export function workbookOf(...sheets) {
  return writeWorkbook(sheets.map(([sheet, data]) => ({ sheet, data }))).toBuffer();
}

export function zipOf(files: Record<string, string | Buffer>): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return buffer(zip.outputStream);
}
