// The review grid's keys. Its forms work without this; with it, a decision does not reload the page.
import { answerOf, Refused } from "./answers.js";

const cards = [...document.querySelectorAll(".card")];
const more = document.querySelector("#more");
const DONE = {
  approve: ["Approved", "good"],
  reject: ["Rejected", "bad"],
  edit: ["Edited", "good"],
  regenerate: ["Being made again", "busy"],
};
/** A second tap within this time is ignored, since nobody has seen the next video by then. */
const SLIP_MS = 700;
const RETRY_MS = 2000;
const mayAutoplay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let current;
let unanswered = 0;
let lastRejected;

const videoOf = (card) => card.querySelector("video, audio") ?? document.createElement("video");
const isOpen = (card) => !card.classList.contains("decided");
const undoOf = (card) => card.querySelector("form[data-action=reinstate]");
// Moving on interrupts a video that is still loading, which is no fault.
const play = (card) =>
  videoOf(card)
    .play()
    .catch(() => {});

function select(card) {
  if (card === current) return;
  if (current) {
    current.classList.remove("current");
    for (const details of current.querySelectorAll("details")) details.open = false;
    videoOf(current).pause();
    videoOf(card).muted = videoOf(current).muted;
  }
  current = card;
  card.classList.add("current");
}

function moveTo(card) {
  if (!card) return;
  select(card);
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
  if (mayAutoplay) play(card);
}

function say(card, text, tone) {
  Object.assign(card.querySelector("output"), { textContent: text, className: tone });
}

/** `how` is a key, or a pointer. It is remembered over a reload, which brings other videos under the same finger. */
function isSlip(how) {
  const last = JSON.parse(sessionStorage.getItem("last decision")) ?? {};
  return last.how === how && Date.now() - last.at < SLIP_MS;
}

function noteDecision(how) {
  sessionStorage.setItem("last decision", JSON.stringify({ how, at: Date.now() }));
}

/** A form decides only on what its page showed, so sending it again can never decide or buy twice. */
async function send(card, form) {
  const request = {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
    headers: { accept: "application/json" },
  };
  for (;;) {
    try {
      return await answerOf(await fetch("/decide", request));
    } catch (error) {
      if (error instanceof Refused) throw error;
      say(card, "No answer yet, so this may or may not be saved. Asking again…", "warn");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function offerUndo(card, { jobs: [id], choices, now }) {
  const form = undoOf(card);
  form.hidden = !choices.includes("reinstate");
  form.elements.id.value = id;
  form.elements.seen_at.value = now;
  lastRejected = card;
}

function reopen(card, { now }) {
  for (const field of card.querySelectorAll("[name=seen_at]")) field.value = now;
  card.classList.remove("decided");
  more.hidden = true;
  say(card, "", "");
  moveTo(card);
}

async function decide(card, form) {
  const { action } = form.dataset;
  if (isOpen(card) === (action === "reinstate")) return;
  card.classList.add("decided");
  undoOf(card).hidden = true;
  say(card, "Saving…", "idle");
  // At once, so that the next key is about the next video.
  if (action !== "reinstate") moveTo(cards.slice(cards.indexOf(card)).find(isOpen) ?? cards.find(isOpen));
  unanswered++;
  let isPlain = false;
  try {
    const answer = await send(card, form);
    if (action === "reinstate") reopen(card, answer);
    else say(card, [DONE[action][0], ...answer.waiting.map(({ reason }) => reason)].join(". "), DONE[action][1]);
    if (action === "reject") offerUndo(card, answer);
    isPlain = action !== "reject" && answer.waiting.length === 0;
  } catch (error) {
    // With a conflict the job has moved on, and nothing on its card applies any more.
    const isOver = error.status === 409;
    if (action === "reinstate") undoOf(card).hidden = isOver;
    else if (!isOver) card.classList.remove("decided");
    say(card, isOver ? error.message : `Not saved. ${error.message}`, isOver ? "warn" : "bad");
    // The card may be out of sight by now.
    document.querySelector("#stale").textContent = `${card.ariaLabel}: ${error.message}`;
  }
  if (--unanswered > 0 || cards.some(isOpen)) return;
  // A reload would take away a message or an Undo before it has been seen.
  if (isPlain) return location.reload();
  more.hidden = false;
}

function submit(key, form) {
  if (!form || form.hidden || isSlip(key)) return;
  noteDecision(key);
  form.requestSubmit();
}

const formFor = (action) => current.querySelector(`form[data-action=${action}]`);
const step = (by) => moveTo(cards[cards.indexOf(current) + by]);

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => submit("a", formFor("approve")),
  x: () => submit("x", formFor("reject")),
  u: () => submit("u", lastRejected && undoOf(lastRejected)),
  n: () => more.hidden || location.reload(),
  g() {
    const button = formFor("regenerate")?.querySelector("button");
    button?.closest("details").setAttribute("open", "");
    button?.focus();
  },
  escape() {
    for (const details of current.querySelectorAll("details")) details.open = false;
    current.focus();
  },
  m() {
    videoOf(current).muted = !videoOf(current).muted;
  },
  " ": () => (videoOf(current).paused ? play(current) : videoOf(current).pause()),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isForAControl = event.target.matches(
    key === " " ? "input, textarea, button, summary, video, audio" : "input, textarea",
  );
  if (!KEYS[key] || isForAControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A key that is held down must not decide on videos that nobody saw.
  if (!event.repeat || key === "j" || key === "k") KEYS[key]();
});

for (const card of cards) {
  card.addEventListener("focusin", () => select(card));
  card.addEventListener("click", (event) => {
    // A click with no detail comes from the keyboard.
    if (event.detail === 0 || !event.target.closest("button, summary")) return;
    if (isSlip("pointer")) event.preventDefault();
    else if (event.target.closest("button")) noteDecision("pointer");
  });
  card.addEventListener("submit", (event) => {
    event.preventDefault();
    decide(card, event.target);
  });
  for (const details of card.querySelectorAll("details"))
    details.addEventListener("toggle", () => details.open && details.scrollIntoView({ block: "nearest" }));
  // A player's own buttons keep the keys to themselves, so a click on one hands the focus back.
  const player = videoOf(card);
  for (const type of ["play", "pause", "seeked", "volumechange"]) {
    player.addEventListener(type, () => {
      if (document.activeElement === player && player.matches(":hover")) card.focus({ preventScroll: true });
    });
  }
}

document.querySelector(".keys").hidden = false;
moveTo(cards[0]);
