// The pages work without this. It keeps parts of them fresh, and adds a few keys.
//
// There is one way to update a page: fetch it again, and swap each [data-region] that changed. So all
// markup comes from the server's templates, and nothing here turns data into HTML.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme; // before the first paint

const served = new Map(); // each region as the server last gave it
const markup = (region) => region.outerHTML.replaceAll(/name="once" value="\w+"/g, ""); // new at each fetch
let newest = 0;

async function refresh(address) {
  const turn = ++newest;
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== newest) return; // a later keystroke has overtaken this one
  if (!response.ok) return location.assign(address.split("#")[0]); // its page says what is wrong
  for (const fresh of page.querySelectorAll("[data-region]")) {
    const old = document.getElementById(fresh.id);
    if (!old || served.get(fresh.id) === markup(fresh)) continue;
    served.set(fresh.id, markup(fresh));
    const opened = [...old.querySelectorAll("details[open][id]")].map((part) => part.id);
    old.replaceWith(fresh);
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    if (fresh.matches("[data-reveal]")) fresh.scrollIntoView({ block: "nearest" });
    fresh.querySelector("[autofocus]")?.focus();
  }
  dispatchEvent(new Event("refreshed"));
}

function follow(address) {
  const events = new EventSource(address);
  let stale = false;
  let busy = false;
  async function catchUp() {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale) {
      stale = false;
      const atEnd = innerHeight + scrollY >= root.scrollHeight - 80;
      await refresh(location.href).catch(() => {}); // the server is away: its next event tries again
      if (atEnd && document.querySelector("#controls .under-way")) scrollTo(0, root.scrollHeight);
      await new Promise((resume) => setTimeout(resume, 120));
    }
    busy = false;
  }
  events.onmessage = catchUp;
  events.addEventListener("done", () => {
    events.close();
    catchUp();
  });
}

// For work that has no events to follow: ask again for as long as the page says that there is some.
async function poll() {
  while (document.querySelector("[data-poll]")) {
    await new Promise((resume) => setTimeout(resume, 700));
    await refresh(location.href).catch(() => {});
  }
}

function filterAsYouType(form) {
  let timer;
  function apply() {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `?${query}`);
    refresh(location.href).catch(() => {});
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(apply, 80);
  });
}

addEventListener("DOMContentLoaded", () => {
  for (const region of document.querySelectorAll("[data-region]")) served.set(region.id, markup(region));
  for (const region of document.querySelectorAll("[data-events]")) follow(region.dataset.events);
  poll();
  document.querySelectorAll("[data-instant]").forEach(filterAsYouType);
  document.querySelector("#controls .under-way")?.scrollIntoView({ block: "nearest" });
  document.querySelector(".node[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
});

addEventListener("click", ({ target }) => {
  if (!target.closest("[data-theme-switch]")) return;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
});

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const sends = event.ctrlKey || event.metaKey || (target.matches("[data-enter-sends]") && !event.shiftKey);
  if (key === "Enter" && target.matches("textarea") && sends && !event.isComposing) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (key === "/" && !target.matches("input, textarea, select")) {
    const search = document.querySelector("[data-key='/']");
    if (search) event.preventDefault();
    search?.select();
  }
});
