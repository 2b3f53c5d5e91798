/** Set above what real shops bring. `fileBytes` stays under the longest string that V8 can hold. */
export const CATALOG_LIMITS = {
  fileBytes: 500_000_000,
  rows: 2_000_000,
  columns: 2_000,
  cellCharacters: 1_000_000,
  idCharacters: 255,
} as const;
