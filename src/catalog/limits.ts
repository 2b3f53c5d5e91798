/** Set above what real shops bring. */
export const CATALOG_LIMITS = {
  fileBytes: 500_000_000,
  /** A photo, logo, font or music file that is read at all. Each kind has a limit of its own after that. */
  assetBytes: 100_000_000,
  rows: 1_500_000,
  columns: 2_000,
  /** One cell, and a row's cells together. Descriptions sometimes embed a photo. */
  cellBytes: 5_000_000,
  /** Rows that are read as one: a product's variants, a set and its members, or rows with one id. */
  relatedRows: 50_000,
  relatedCells: 5_000_000,
  /** Of each action. Those beyond are counted, and not listed. */
  findings: 50_000,
  idCharacters: 255,
  /** HTML tags read of one cell. The parser's time grows with the square of their nesting. */
  tags: 10_000,
} as const;
