// Renews a page that shows moving work, and says so when it cannot.
const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const NOTICE_MS = 4000;
let renewedAt = new Date();

const isInUse = () =>
  main.querySelector("input:focus, select:focus, textarea:focus") ||
  [...main.querySelectorAll("textarea")].some(({ value, defaultValue }) => value !== defaultValue) ||
  [...main.querySelectorAll("[type=file]")].some(({ files }) => files.length > 0) ||
  [...main.querySelectorAll("video")].some((video) => !video.paused) ||
  !getSelection().isCollapsed;

function replace(old, fresh) {
  if (old.innerHTML === fresh.innerHTML) return;
  // The notice was about the old page, and may contradict the new one.
  if (old === main && performance.now() > NOTICE_MS) document.querySelector("#notice").textContent = "";
  const controls = () => [...old.querySelectorAll("a, button")];
  // Focus is restored by what a control does, not by its position, or Enter could press another button.
  const identity = (control) =>
    `${control.href ?? control.form.getAttribute("action")} ${control.closest("tr")?.cells[0].textContent}`;
  const focused = controls().find((control) => control === document.activeElement);
  const was = focused && identity(focused);
  old.replaceChildren(...fresh.childNodes);
  controls()
    .find((control) => identity(control) === was)
    ?.focus({ preventScroll: true });
}

async function renew() {
  const response = await fetch(location.href, {
    headers: { accept: "text/html" },
    signal: AbortSignal.timeout(15_000),
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok)
    throw new Error(
      page.querySelector(".message")?.textContent ??
        (response.status === 401 ? "Reload it to sign in again." : "The server does not answer."),
    );
  if (isInUse()) return;
  main.dataset.refresh = page.querySelector("main").dataset.refresh ?? "";
  for (const part of ["main", ".top nav"]) replace(document.querySelector(part), page.querySelector(part));
  renewedAt = new Date();
  stale.textContent = "";
}

while (main.dataset.refresh) {
  await new Promise((resolve) => setTimeout(resolve, main.dataset.refresh * 1000));
  if (document.hidden || isInUse()) continue;
  await renew().catch((error) => {
    const why = error.name === "Error" ? error.message : "The server does not answer.";
    stale.textContent = `This page is as of ${renewedAt.toISOString().slice(11, 19)} UTC. ${why}`;
  });
}
