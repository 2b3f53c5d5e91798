/* Words beside a price. Only those that leave it what a shopper pays for one are dropped, so any other makes it unreadable. */

const TAX = String.raw`(?:\d+(?:[.,]\d)? ?%\s*)?(?:ges(?:etzl)?\.?\s*)?(?:mwst|ust|vat|tax(?:es)?|gst|moms|mva|btw|iva|tva|kdv|dph|alv|áfa|ндс|пдв)\.?(?:\s*\d+ ?%)?`;
const WITH = String.raw`(?:in[ck]l?\.?|inclu\p{L}+|inklusive|compres[ao]|with|con|com|mit|med|m\.|sis\.|dahil|вкл\.?|vč\.|[сзsz])`;
const WITHOUT = String.raw`(?:ex[ck]?l?\.?|exclu\p{L}+|exklusive|esclus[ao]|zzgl\.?|plus|\+|without|ohne|sin|sem|utan|hariç|без|bez)`;
const SHIPPING = String.raw`(?:[,;]?\s*(?:zzgl\.?|plus|\+)\s*(?:versand(?:kosten)?|shipping))?`;

const ending = (words: string) => new RegExp(String.raw`[,;]?\s*\(?(?:${words})\)?${SHIPPING}$`, "iu");
const WITH_TAX = ending(String.raw`(?<!\p{L})(?:${WITH}\s*${TAX}|${TAX}\s*${WITH}|ttc|brutto)|税込み?|含税`);
const WITHOUT_TAX = ending(String.raw`${WITHOUT}\s*${TAX}|${TAX}\s*${WITHOUT}|\bht|netto|税抜き?|税別`);
/** A footnote's star, India's `/-`, and "for one". A price per kilo or per month is not the product's. */
const FOR_ONE = /\s?(?:\*{1,2}|\/-|each|\/ ?(?:шт|Stk|Stück|adet|pc)\.?)$/i;

export function withoutWords(cell: string): string {
  const plain = cell.replace(FOR_ONE, "");
  return /\p{L}{2}/u.test(plain)
    ? plain
        .replace(WITH_TAX, "")
        .replace(/^税込み?\s*/, "")
        .replace(FOR_ONE, "")
    : plain;
}

export function saysWithoutTax(cell: string): boolean {
  return WITHOUT_TAX.test(cell.slice(-80).normalize("NFKC"));
}
