// Keeps what is typed into a form in the tab's storage, so that it outlasts a new sign-in, a reload and the Back button.

const form = document.querySelector("form[data-draft]");
// The field "back" has the address at which the form was opened, also after it has been posted.
const address = form?.elements.back?.value;
const key = `draft:${address}`;
const posted = form?.dataset.draft === "posted";

const isTick = (control) => control.matches("[type=checkbox], [type=radio]");
const read = () => JSON.parse(sessionStorage.getItem(key));

// Only what was touched is kept, so that a draft does not undo what someone else has saved meanwhile. The keys that
// make a repeat safe are kept too.
function isKept(control) {
  if (control.type === "hidden") return ["attempt", "returnId"].includes(control.name);
  if (control.options) return control.selectedIndex !== Math.max([...control.options].findIndex((option) => option.defaultSelected), 0);
  return isTick(control) ? control.checked !== control.defaultChecked : control.value !== (control.defaultValue ?? control.value);
}

function save() {
  const [fields, controls] = [new FormData(form), [...form.elements]];
  const names = [...Object.keys(read() ?? {}), ...controls.filter(isKept).map(({ name }) => name)];
  sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(names.map((name) => [name, fields.getAll(name)]))));
}

function restore(draft) {
  for (const control of form.elements) {
    const values = draft[control.name];
    if (!values) continue;
    if (isTick(control)) control.checked = values.includes(control.value);
    else if (values.length) control.value = values[0];
    control.closest("details")?.setAttribute("open", "");
  }
  const notice = document.getElementById("restored").content.cloneNode(true);
  notice.querySelector("button").addEventListener("click", () => (sessionStorage.removeItem(key), location.reload()));
  form.prepend(notice);
}

// A draft is done with once its form has led to a page that neither objects nor asks for more.
function dropSavedDraft() {
  const sent = sessionStorage.getItem("sent");
  const followed = performance.getEntriesByType("navigation")[0].type === "navigate";
  if (sent && followed && !document.querySelector("[role=alert]:not([hidden]), [data-unsaved]")) sessionStorage.removeItem(sent);
  sessionStorage.removeItem("sent");
}

// keepDrafts reports whether it has put a draft back into the form.
export function keepDrafts() {
  try {
    sessionStorage.getItem(key);
  } catch {
    return false; // the browser blocks storage
  }
  dropSavedDraft();
  document.querySelector(".account")?.addEventListener("submit", () => sessionStorage.clear());
  if (!address) return false;
  // Going back to a page that a POST has made would ask to send the form again.
  if (posted) history.replaceState(null, "", address);
  form.addEventListener("input", save);
  form.addEventListener("submit", () => (save(), sessionStorage.setItem("sent", key)));
  form.querySelector("[data-discards]")?.addEventListener("click", () => sessionStorage.removeItem(key));
  const draft = !posted && read();
  if (draft) restore(draft);
  return Boolean(draft);
}
