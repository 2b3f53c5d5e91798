/** A header's words, without case, accents or punctuation. The Turkish İ, I, ı and i become one letter. */
export function wordsOf(header: string): string[] {
  const plain = header.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");
  return plain.replace(/^g:/, "").match(/[\p{L}\p{N}]+|%/gu) ?? [];
}

/** What two spellings of one header have in common. */
export function fold(header: string): string {
  return wordsOf(header).join("");
}
