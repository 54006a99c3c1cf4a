// A result is sorted and paged in place, and copied. Without this, each link loads its page.
"use strict";

(() => {
  async function turn(link) {
    const old = link.closest(".result-part");
    const response = await fetch(link.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(old.id);
    if (!fresh) return location.assign(link.href);
    const across = old.querySelector(".sheet")?.scrollLeft;
    old.replaceWith(fresh);
    fresh.querySelector(".sheet")?.scrollTo(across, 0);
    history.replaceState(null, "", link.search);
    const same = fresh.querySelector(`[data-turn="${link.dataset.turn}"]`);
    (same ?? fresh.querySelector("nav a"))?.focus({ preventScroll: true });
  }

  async function textOf(button) {
    if (!button.dataset.copy) return button.closest(".result-part").querySelector("output").textContent;
    const response = await fetch(button.dataset.copy);
    if (!response.ok) throw new Error(response.statusText);
    return response.text();
  }

  async function copy(button) {
    try {
      // A promise, since Safari allows a write only during the click.
      const content = textOf(button).then((text) => new Blob([text], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Cannot copy here";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  addEventListener("click", (event) => {
    const button = event.target.closest("[data-copy]");
    if (button) return copy(button);
    const link = event.target.closest("[data-turn]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    turn(link).catch(() => location.assign(link.href));
  });
})();
