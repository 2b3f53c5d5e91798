// The review grid's keys. Its forms work without this; with it, a decision does not reload the page.
const cards = [...document.querySelectorAll(".card")];
const DONE = {
  approve: ["Approved", "good"],
  reject: ["Rejected", "bad"],
  edit: ["Edited", "good"],
  regenerate: ["Being made again", "busy"],
};
const mayAutoplay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let current;
let unanswered = 0;

const videoOf = (card) => card.querySelector("video, audio") ?? document.createElement("video");
const isOpen = (card) => !card.classList.contains("decided");
// Moving on interrupts a video that is still loading, which is no fault.
const play = (card) =>
  videoOf(card)
    .play()
    .catch(() => {});

function select(card) {
  if (card === current) return;
  if (current) {
    current.classList.remove("current");
    current.querySelector("details")?.removeAttribute("open");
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

async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch("/decide", { method: "POST", body, headers: { accept: "application/json" } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  if (answer.jobs.length === 0) throw new Error(answer.skipped[0].reason);
}

async function decide(card, form) {
  if (!isOpen(card)) return;
  card.classList.add("decided");
  say(card, "Saving…", "idle");
  // At once, so that the next key is about the next video.
  moveTo(cards.slice(cards.indexOf(card)).find(isOpen) ?? cards.find(isOpen));
  unanswered++;
  try {
    await send(form);
    say(card, ...DONE[form.dataset.action]);
  } catch (error) {
    card.classList.remove("decided");
    say(card, `Not saved. ${error.message}`, "bad");
    // The card may be out of sight by now.
    document.querySelector("#stale").textContent = `Not saved: ${card.ariaLabel}. ${error.message}`;
  }
  if (--unanswered === 0 && !cards.some(isOpen)) location.reload();
}

const submit = (action) => current.querySelector(`form[data-action=${action}]`)?.requestSubmit();
const step = (by) => moveTo(cards[cards.indexOf(current) + by]);

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => submit("approve"),
  x: () => submit("reject"),
  g() {
    const button = current.querySelector("form[data-action=regenerate] button");
    button?.closest("details").setAttribute("open", "");
    button?.focus();
  },
  escape() {
    current.querySelector("details")?.removeAttribute("open");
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
  card.addEventListener("submit", (event) => {
    event.preventDefault();
    decide(card, event.target);
  });
}

document.querySelector(".keys").hidden = false;
moveTo(cards[0]);
