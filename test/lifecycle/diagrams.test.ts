import { expect, test } from "vitest";
import { DECISIONS, FAULTS, IMPORT_TRANSITIONS, OWNERSHIP, WORK } from "../../src/lifecycle/transitions.ts";

/** One arrow for each pair of states, labelled with its events. */
function diagramOf(table) {
  const arrows = new Map<string, string[]>();
  for (const [event, moves] of Object.entries<string[][][]>(table)) {
    const pairs = moves.flatMap(([from, to]) =>
      from.flatMap((a) => to.flatMap((b) => (a === b ? [] : `${a} --> ${b}`))),
    );
    for (const pair of pairs) arrows.set(pair, [...(arrows.get(pair) ?? []), event]);
  }
  const lines = [...arrows].map(([pair, events]) => `  ${pair}: ${events.join(", ")}`);
  return ["```mermaid", "stateDiagram-v2", ...lines, "```"].join("\n");
}

function rowsOf(table) {
  const rows = Object.entries<string[][][]>(table).flatMap(([event, moves]) =>
    moves.map(([from, to]) => `| \`${event}\` | ${from.join(", ")} | ${to.join(", ")} |`),
  );
  return ["| Event | From | To |", "| --- | --- | --- |", ...rows].join("\n");
}

test("the manual's diagrams are those of the tables", async () => {
  await expect(`# Transitions

This page is drawn from \`src/lifecycle/transitions.ts\` by \`npx vitest run diagrams --update\`. The ledger refuses a move
that is not on it, unless it comes from evidence in storage. [Architecture](architecture.md#states) explains the states.

## A job

What workers do:

${diagramOf(WORK)}

What goes wrong:

${rowsOf(FAULTS)}

What slots and inputs do:

${rowsOf(OWNERSHIP)}

What people decide. A job can move between a person's look and the write, so these rows have more states than \`show\`
offers the choice in.

${rowsOf(DECISIONS)}

## An import

${diagramOf(IMPORT_TRANSITIONS)}
`).toMatchFileSnapshot("../../docs/transitions.md");
});
