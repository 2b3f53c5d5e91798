/** Set above what real shops bring. `fileBytes` stays under the longest string that V8 can hold. */
export const CATALOG_LIMITS = {
  fileBytes: 500_000_000,
  /** A photo, logo, font or music file that is read at all. Each kind has a limit of its own after that. */
  assetBytes: 100_000_000,
  rows: 1_500_000,
  columns: 2_000,
  /** One cell, and a row's cells together. Descriptions sometimes embed a photo. */
  cellBytes: 5_000_000,
  idCharacters: 255,
  /** HTML tags read of one cell. The parser's time grows with the square of their nesting. */
  tags: 10_000,
} as const;
