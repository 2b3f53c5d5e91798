// Says how a draft's previews are doing, and draws a style as it is typed. The forms work without this.
import { answerOf } from "./answers.js";

const TYPING_PAUSE_MS = 500;

for (const video of document.querySelectorAll(".preview video")) {
  const note = video.nextElementSibling;
  const explain = async () => {
    const problem = await fetch(video.src, { headers: { accept: "application/json" } })
      .then((response) => (response.ok ? undefined : answerOf(response)))
      .catch((error) => error.message);
    note.textContent = problem ?? "This browser cannot play the preview.";
  };
  if (video.readyState > 0) note.textContent = "";
  if (video.error) explain();
  video.addEventListener("loadedmetadata", () => note.replaceChildren());
  video.addEventListener("error", explain);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) video.autoplay = false;
}

const form = document.querySelector("form[data-try]");
const frames = document.querySelector("#frames");
let timer;
let drawing = Promise.resolve();
let drawn;

async function draw() {
  const html = form.elements.html.value;
  if (html === drawn) return;
  drawn = html;
  frames.querySelector("small").textContent = "Drawing…";
  const { jpeg, problems } = await fetch(form.dataset.try, { method: "POST", body: new FormData(form) })
    .then(answerOf)
    .catch((error) => ({ problems: [error instanceof TypeError ? "The server does not answer." : error.message] }));
  frames.querySelector("small").textContent = "";
  frames.querySelector(".message").textContent = problems.join("\n");
  const picture = frames.querySelector("img");
  picture.hidden = !jpeg;
  if (jpeg) picture.src = `data:image/jpeg;base64,${jpeg}`;
}

/** One at a time, so that an older text's frames never come last. */
function drawNext() {
  drawing = drawing.then(draw);
}

if (form) {
  frames.hidden = false;
  drawNext();
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(drawNext, TYPING_PAUSE_MS);
  });
}
