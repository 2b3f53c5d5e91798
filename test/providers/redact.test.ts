import { expect, test } from "vitest";
import { redact } from "../../src/providers/redact.ts";

test.each([
  ["Bad key apikey-123, again apikey-123", "Bad key [key], again [key]"],
  ["No https://cdn.example/a.mp4?X-Sig=abc&e=1 here", "No https://cdn.example/a.mp4 here"],
  ["No https://cdn.example/files/a?abcdef here", "No https://cdn.example/files/a here"],
  ['{"url":"https:\\/\\/cdn.example\\/a?sig=abc"}', '{"url":"https:\\/\\/cdn.example\\/a"}'],
  ["At https://user:secret@cdn.example/a", "At https://cdn.example/a"],
  ["Bad data:image/jpeg;base64,/9j/4AAQ image", "Bad [data] image"],
  [`Bad ${"/9j/4AAQ".repeat(100_000)}`, "Bad [data]"],
  ["Two\r\nlines\u001b[0m. Why? No idea", "Two lines [0m. Why? No idea"],
])("case %#", (text, expected) => {
  expect(redact(text, "apikey-123")).toBe(expected);
});

test("a message is bounded, and is not cut inside a character", () => {
  const message = redact("🫖".repeat(1000));
  expect(message.length).toBeLessThanOrEqual(400);
  expect(message).toMatch(/^🫖+…$/u);
});
