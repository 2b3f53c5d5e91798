/** Remembers what was made for the last `size` keys. A failure is not remembered. */
export function recent<Value>(size: number): (key: string, make: () => Promise<Value>) => Promise<Value> {
  const values = new Map<string, Promise<Value>>();
  return (key, make) => {
    const known = values.get(key);
    if (known) return known;
    const value = make();
    values.set(key, value);
    value.catch(() => values.delete(key));
    if (values.size > size) values.delete(values.keys().next().value as string);
    return value;
  };
}
