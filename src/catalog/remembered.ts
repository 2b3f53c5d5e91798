/** For columns such as the status or the category, which hold a handful of values over and over. */
export function remembered<T>(read: (cell: string) => T): (cell: string) => T {
  const known = new Map<string, T>();
  return (cell) => {
    const found = known.get(cell);
    if (found !== undefined || known.has(cell)) return found as T;
    const value = read(cell);
    known.set(cell, value);
    return value;
  };
}
