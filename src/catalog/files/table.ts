import type { Format } from "../formats/format.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import type { Row, Rows } from "./rows.ts";

/** What every kind of file comes to. */
export interface Table {
  container: "CSV" | "XML" | "workbook";
  encoding: string;
  /** Only CSV has one. In other files a cell cannot slide into the next column. */
  delimiter?: string;
  /** Where the file itself says which it has. */
  format?: Format;
  headers: string[];
  headerRow: number | null;
  rows: Rows;
  /** False where it stops in the middle of a line. */
  isEnded: boolean;
  /** A `stop_import` among them says why `rows` ends before the file does. */
  findings: Finding[];
  /** Set when the text is there but its letters are wrong. */
  misread?: Finding;
}

export interface TableOptions {
  encoding?: string;
  /** Headers that the plan names, which help to find the header row. */
  mappedHeaders?: string[];
}

/** Nothing can be read of the file. */
export class UnreadableFile extends Error {
  readonly field: string;
  readonly value: string;

  constructor(reason: string, field = "file", value = "") {
    super(reason);
    this.field = field;
    this.value = value;
  }
}

const SPLIT = "Split it, and import with --partial.";

const LIMIT_REASONS = {
  fileBytes: `The file is over the limit of ${CATALOG_LIMITS.fileBytes / 1e6} MB, unpacked. ${SPLIT}`,
  rows: `The file is over the limit of ${CATALOG_LIMITS.rows.toLocaleString("en-US")} rows. ${SPLIT}`,
  columns: `The file has more than the limit of ${CATALOG_LIMITS.columns} columns. Remove the unused ones.`,
  cellBytes: `A row's cells are over the limit of ${CATALOG_LIMITS.cellBytes / 1e6} MB. Shorten them.`,
};

export function refuseBeyond(limit: keyof typeof LIMIT_REASONS, count: number): void {
  if (count > CATALOG_LIMITS[limit]) throw new UnreadableFile(LIMIT_REASONS[limit]);
}

/** The first of these columns that has something in the row. */
export function cellOf(row: Row, indexes: number[] | undefined): string {
  if (indexes) {
    for (const index of indexes) {
      const cell = row.cells[index];
      if (cell) return cell;
    }
  }
  return "";
}
