/** The records of a read from the ledger, without their tokens. */
export function recordsIn<Found>(read: Map<string, { record: Found }>): Found[] {
  return [...read.values()].map(({ record }) => record);
}
