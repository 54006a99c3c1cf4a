// A file_drop field: files go up as they are chosen, dropped or pasted, and come back as cards with previews.
// Without this, they go up with the form.
"use strict";

(() => {
  const LOST = "It did not arrive: the server is away.";
  const CLUTTER = /^(\.|~\$|thumbs\.db$|desktop\.ini$)/i;
  const arriving = new WeakMap(); // by form: the uploads that it has to wait for

  async function fetched(address, options) {
    const response = await fetch(address, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) return page;
    if (response.status === 401) throw new Error("You are signed out. Sign in again in another tab.");
    throw new Error((page.querySelector("[role=alert]") ?? page.body).textContent);
  }

  async function preview(link) {
    link.textContent = "Reading it…";
    const page = await fetched(link.href).catch(() => null);
    if (!page) return (link.textContent = "Preview");
    const shown = page.getElementById("preview");
    shown.removeAttribute("id");
    link.replaceWith(shown);
  }

  function previewAll() {
    for (const link of document.querySelectorAll(".drop [data-preview]")) {
      link.removeAttribute("data-preview");
      preview(link);
    }
  }

  function say(drop, text, isAlarm = false) {
    const status = drop.querySelector(".drop-status");
    status.classList.toggle("alarm", isAlarm);
    status.textContent = text;
  }

  // Sends files or tickets, and gives `place` their cards. The form is held back meanwhile.
  function exchange(drop, files, place) {
    const form = drop.closest("form");
    const body = new FormData();
    for (const file of files) body.append("file", file);
    say(drop, files[0].name ? `Uploading ${files.map((file) => file.name).join(", ")}…` : "");
    const headers = { "X-CSRF-Token": form.elements.csrf.value };
    const done = fetched(drop.dataset.drop, { method: "POST", body, headers }).then(
      (page) => {
        say(drop, "");
        place([...page.querySelectorAll(".upload")]);
        previewAll();
        return true;
      },
      (error) => {
        say(drop, error instanceof TypeError ? LOST : error.message, true);
        return false;
      },
    );
    if (!arriving.has(form)) arriving.set(form, new Set());
    arriving.get(form).add(done);
    done.then(() => arriving.get(form).delete(done));
  }

  function add(drop, files) {
    const { multiple } = drop.querySelector("[type=file]");
    const list = drop.querySelector(".attached");
    if (!files.length) return;
    if (files.length > 1 && !multiple) return say(drop, "This takes one file.", true);
    if (files.reduce((bytes, file) => bytes + file.size, 0) > drop.dataset.mebibytes * 2 ** 20) {
      return say(drop, `That is too large to upload: the limit is ${drop.dataset.mebibytes} MiB.`, true);
    }
    exchange(drop, files, (cards) => {
      const paths = cards.map((card) => card.dataset.path);
      for (const old of [...list.children]) if (!multiple || paths.includes(old.dataset.path)) old.remove();
      list.append(...cards);
    });
  }

  // The field that something which happens on `target` is meant for.
  function fieldAt(target) {
    const only = (place) => (place?.querySelectorAll(".drop").length === 1 ? place.querySelector(".drop") : null);
    return target.closest?.(".drop") ?? only(target.closest?.("form")) ?? only(document);
  }

  // What was dropped: a file, or those at the top of a folder, without hidden ones and Office's locks.
  async function filesOf(item) {
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return [item.getAsFile()];
    const reader = entry.createReader();
    const entries = [];
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) entries.push(...some);
    const wanted = entries.filter(({ isFile, name }) => isFile && !CLUTTER.test(name));
    wanted.sort((one, other) => one.name.localeCompare(other.name));
    return Promise.all(wanted.map((file) => new Promise(file.file.bind(file))));
  }

  function highlight(drop) {
    for (const field of document.querySelectorAll(".drop")) field.classList.toggle("over", field === drop);
  }

  addEventListener("DOMContentLoaded", previewAll);
  addEventListener("refreshed", previewAll);

  addEventListener("change", ({ target }) => {
    if (!target.matches(".drop [type=file]")) return;
    add(target.closest(".drop"), [...target.files]);
    target.value = "";
  });

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page, and what was typed, to show the file
    highlight(fieldAt(event.target));
  });
  addEventListener("dragleave", () => highlight(null));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    highlight(null);
    const drop = fieldAt(event.target);
    if (!drop) return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    Promise.all(items.map(filesOf)).then(
      (found) => (found.flat().length ? add(drop, found.flat()) : say(drop, "That folder has no files.", true)),
      (error) => say(drop, `That cannot be read: ${error.message}`, true),
    );
  });

  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    const drop = fieldAt(event.target);
    if (!drop || !files.length || types.includes("text/html")) return; // copied cells also come as a picture
    event.preventDefault();
    add(drop, [...files]);
  });

  addEventListener("click", ({ target }) => {
    const button = target.closest(".upload :is([data-remove], [data-swap])");
    if (!button) return;
    const [card, drop] = [button.closest(".upload"), button.closest(".drop")];
    if (button.dataset.swap) {
      exchange(drop, [button.dataset.swap], ([fresh]) => {
        card.replaceWith(fresh);
        fresh.querySelector("button").focus();
      });
    } else {
      card.remove();
      drop.querySelector("[type=file]").focus();
    }
  });

  addEventListener("submit", async (event) => {
    const pending = [...(arriving.get(event.target) ?? [])];
    if (!pending.length) return;
    event.preventDefault();
    if ((await Promise.all(pending)).every(Boolean)) setTimeout(() => event.target.requestSubmit(event.submitter));
  });
})();
