const ITEMS_AT_ONCE = 500;

/** An object's JSON in pieces, for one whose lists are too long to hold as one string. A list may be any iterable. */
export async function* jsonPieces(value: object): AsyncGenerator<string> {
  let separator = "{";
  for (const name of Object.keys(value)) {
    // Read only now, since reading a list may be what completes the next member.
    const part = Reflect.get(value, name);
    yield `${separator}${JSON.stringify(name)}:`;
    separator = ",";
    if (Array.isArray(part) || part?.[Symbol.asyncIterator]) yield* listPieces(part);
    else yield JSON.stringify(part);
  }
  yield "}";
}

async function* listPieces(list: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<string> {
  let [some, opening] = [[] as unknown[], "["];
  for await (const item of list) {
    if (some.length === ITEMS_AT_ONCE) {
      yield opening + JSON.stringify(some).slice(1, -1);
      [some, opening] = [[], ","];
    }
    some.push(item);
  }
  yield opening + JSON.stringify(some).slice(1);
}
