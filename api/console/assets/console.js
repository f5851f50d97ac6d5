// The pages are made on the server. This adds dialogs, live figures, the rounds' preview and uploads.

import { keepDrafts } from "./drafts.js";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byID = (id) => document.getElementById(id);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const formToken = document.body.dataset.formToken;

async function fetchOK(url, options) {
  const answer = await fetch(url, { headers: { "X-Form-Token": formToken }, signal: AbortSignal.timeout(10_000), ...options });
  if (!answer.ok) throw answer;
  return answer;
}

// fetchParts fetches HTML fragments, and replaces the elements that have the same ids.
async function fetchParts(url, options) {
  replaceParts(await (await fetchOK(url, options)).text());
}

function replaceParts(html) {
  const parts = [...new DOMParser().parseFromString(html, "text/html").body.children];
  for (const part of parts) {
    const shown = byID(part.id);
    // Skipping unchanged parts keeps the text selection and a screen reader's position.
    if (shown && !shown.isEqualNode(part)) shown.replaceWith(part);
  }
}

async function pollLiveRegion(region) {
  const stale = region.querySelector("[data-stale]");
  for (;;) {
    await sleep(stale.hidden ? 1000 : 3000);
    if (document.hidden) continue;
    try {
      await fetchParts(region.dataset.live);
      stale.hidden = true;
      if (region.querySelector("[data-finished]")) return location.reload();
    } catch (failure) {
      if (failure.status === 401) return location.reload();
      stale.hidden = false;
    }
  }
}

// followStage renews the page's parts when a campaign has moved on. It waits while a dialog is open, which would be lost.
async function followStage() {
  for (let seen; byID("stage"); await sleep(2000)) {
    if (document.hidden) continue;
    try {
      const { source, stage } = byID("stage").dataset;
      const latest = await (await fetchOK(source)).text();
      if (latest === stage || latest === seen) continue;
      const page = new DOMParser().parseFromString(await (await fetchOK(location.href)).text(), "text/html");
      if (document.querySelector("dialog[open]")) continue;
      const focused = document.activeElement;
      for (const part of all("[data-renewed]", page)) byID(part.id)?.replaceWith(part);
      labelCells();
      if (!focused.isConnected) (all("main :is(a, button)").find((control) => control.textContent === focused.textContent) ?? byID("main")).focus({ preventScroll: true });
      seen = latest;
    } catch (failure) {
      if (failure.status === 401) return location.reload();
    }
  }
}

// offerOwnZone shows a button for the browser's time zone while the form has another.
function offerOwnZone(button, restored) {
  const [field, zone] = [byID("timeZone"), Intl.DateTimeFormat().resolvedOptions().timeZone];
  const update = () => (button.hidden = field.value === zone);
  if (button.hasAttribute("data-at-once") && !restored) field.value = zone;
  button.textContent = `Use your own zone, ${zone}`;
  button.addEventListener("click", () => {
    field.value = zone;
    field.focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  field.addEventListener("input", update);
  update();
}

function previewOnInput(preview) {
  const form = preview.closest("form");
  let typing;
  const update = async () => {
    typing?.abort();
    const { signal } = (typing = new AbortController());
    await sleep(200);
    // A failed preview is ignored, since the server checks everything again when the form is submitted.
    fetchParts(preview.dataset.preview, { method: "POST", body: new URLSearchParams(new FormData(form)), signal }).catch(() => {});
  };
  preview.parentElement.addEventListener("input", update);
  // A draft or the browser's zone may have changed what the server sent.
  if (all("input", preview.parentElement).some((field) => field.value !== field.defaultValue || field.checked !== field.defaultChecked)) update();
}

// moveDatesWith moves the closing and announcement dates when the opening date changes, as the API does for omitted times.
function moveDatesWith(opening) {
  const dayOf = (field) => Date.parse(field.value.slice(0, 10));
  const offsets = new Map(all("#closesAt, #announceAt").filter(dayOf).map((field) => [field, dayOf(field) - dayOf(opening)]));
  opening.form.addEventListener("input", ({ target }) => {
    offsets.delete(target);
    if (target !== opening || !(dayOf(opening) > 0)) return;
    for (const [field, offset] of offsets) field.value = new Date(dayOf(opening) + offset).toISOString().slice(0, 10) + field.value.slice(10);
  });
}

// sendFile sends the file as the body, with XMLHttpRequest because fetch reports no progress.
let sending;
function sendFile(form, url, done) {
  sending?.abort();
  const fields = new FormData(form);
  const file = fields.get("file");
  fields.delete("file");
  fields.set("fileName", file.name);
  const [bar, alert] = all("progress, [role=alert]", form);
  const end = (problem = "") => {
    alert.textContent = problem;
    [alert.hidden, bar.hidden, form.ariaBusy] = [!problem, true, null];
  };
  if (!file.name) return end();
  if (file.size > 256 * 2 ** 20) return end("The file is larger than 256 MiB. Split it.");
  [alert.hidden, bar.hidden, bar.value] = [true, false, 0];

  const request = (sending = new XMLHttpRequest());
  request.open("POST", `${url}?${new URLSearchParams(fields)}`);
  request.setRequestHeader("X-Form-Token", formToken);
  request.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
  request.onerror = () => end("The upload broke off, or the file has changed. Try again, or choose it anew.");
  request.onload = () => (request.status < 300 ? done(request, end) : end(request.responseText));
  request.send(file);
}

// previewFile removes the submit button until the server has returned a preview for the changed form.
function previewFile({ target, currentTarget: form }) {
  if (form.ariaBusy) return;
  const preview = byID("file-preview");
  if (["file", "holds", "encoding"].includes(target.name)) preview.replaceChildren();
  if (target.name === "sheet") all(".first-rows", preview).forEach((rows) => rows.remove());
  all("button", preview).forEach((button) => button.remove());
  sendFile(form, `${form.dataset.uploads}/preview`, (request, end) => {
    const focused = document.activeElement.id;
    replaceParts(request.responseText);
    byID(focused)?.focus();
    end();
  });
}

async function copy(button) {
  const source = byID(button.dataset.copies);
  getSelection().selectAllChildren(source);
  // Without HTTPS there is no clipboard, and the text is only selected.
  await navigator.clipboard?.writeText(source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.opens) byID(button.dataset.opens).showModal();
  if (button?.dataset.copies) copy(button);
  if (button?.hasAttribute("data-closes")) button.closest("dialog").close();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || form.dataset.uploads) event.preventDefault();
  // Pressing Enter in a field also submits, but an upload may start only from the preview's button.
  if (form.ariaBusy || (form.dataset.uploads ? !event.submitter : form.method !== "post")) return;
  form.ariaBusy = "true";
  if (form.dataset.uploads) sendFile(form, form.dataset.uploads, (request) => location.assign(request.getResponseHeader("Location")));
});

// The Back button may restore a form that is still marked as busy.
addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

const showCurrency = () => all("[data-unit-from=currency]").forEach((unit) => (unit.textContent = byID("currency").value.slice(0, 3)));
byID("currency")?.addEventListener("input", showCurrency);

addEventListener("keydown", (event) => {
  if (event.key === "/" && byID("q") && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    byID("q").focus();
    byID("q").select();
  }
});

// labelCells lets the style sheet show a table as cards on a phone.
function labelCells() {
  for (const table of all("table")) {
    const labels = all("th", table).map((header) => header.textContent);
    for (const cell of all("td:not(:first-child, .buttons)", table)) cell.dataset.label = labels[cell.cellIndex];
  }
}

// Reloading the answer to a POST would send it again.
for (const link of all("[data-on-reload]")) history.replaceState(null, "", link.href);
labelCells();
const restored = keepDrafts();
if (restored && byID("currency")) showCurrency();
if (byID("own-zone")) offerOwnZone(byID("own-zone"), restored);
const countries = new Intl.DisplayNames("en", { type: "region" });
all("#regions option").forEach((option) => (option.label = countries.of(option.value)));
followStage();
byID("zones")?.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
document.querySelector("[aria-invalid]")?.focus();
all("[data-live]").forEach(pollLiveRegion);
all("[data-preview]").forEach(previewOnInput);
all("[data-uploads]").forEach((form) => form.addEventListener("change", previewFile));
all("[data-moves-dates]").forEach(moveDatesWith);
