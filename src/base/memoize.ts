import { LRUCache } from "lru-cache";

/** A value of another `version` takes the place of the one that its key had. */
export type Memo<Value> = (key: string, make: () => Promise<Value>, version?: string | number) => Promise<Value>;

/** Remembers what was made for the `max` keys that were used last. A failure is not remembered. */
export function memoize<Value>(max: number): Memo<Value> {
  const values = new LRUCache<string, { value: Promise<Value>; version?: string | number }>({ max });
  return (key, make, version) => {
    const known = values.get(key);
    if (known && known.version === version) return known.value;
    const value = make();
    values.set(key, { value, version });
    value.catch(() => values.delete(key));
    return value;
  };
}

/** Makes one value for each key, when the key is first asked for. All are forgotten once there are `most`. */
export function oncePerKey<Value>(
  make: (key: string) => Value,
  most = Number.POSITIVE_INFINITY,
): (key: string) => Value {
  const made = new Map<string, Value>();
  return (key) => {
    const found = made.get(key);
    if (found !== undefined || made.has(key)) return found as Value;
    const value = make(key);
    if (made.size >= most) made.clear();
    made.set(key, value);
    return value;
  };
}

const MOST_CACHED = 5000;

/** The same for a pure function of a cell, whose values mostly repeat and may all differ. */
export function cached<Value>(make: (key: string) => Value): (key: string) => Value {
  return oncePerKey(make, MOST_CACHED);
}
