/** A header's words, without case, accents or punctuation. The Turkish İ, I, ı and i become one letter. */
export function wordsOf(header: string): string[] {
  const plain = header.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");
  return plain.replace(/^g:/, "").match(/[\p{L}\p{N}]+|%/gu) ?? [];
}

/** What two spellings of one header have in common. */
export function fold(header: string): string {
  return wordsOf(header).join("");
}

/** Words that leave a column what it is: "Variant price" and "Цена за шт." are the price. */
const FILLERS = new Set(wordsOf("product item variant produkt artikel товара за шт ед ürün"));

/** As `wordsOf`, and `salePrice` is two words. */
export function spacedWordsOf(header: string): string[] {
  return wordsOf(header.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2"));
}

/** What "Old price", `price_old` and "Old price [old_price]" have in common. */
export function wordSet(header: string): string {
  return [...new Set(spacedWordsOf(header))].sort().join(" ");
}

/** The word sets that a file's header answers to: with and without its fillers and a tax rate. */
export function wordSetsOf(header: string): string[] {
  const words = spacedWordsOf(header.replace(/\d+ ?%|%\d+/, ""));
  return [words, words.filter((word) => !FILLERS.has(word))].map((some) => wordSet(some.join(" ")));
}
