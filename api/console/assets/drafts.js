// Keeps what is typed into a form in the tab's storage, so that it outlasts a new sign-in, a reload and the Back button.

const form = document.querySelector("form[data-draft]");
// The field "back" has the address at which the form was opened, also after it has been posted.
const address = form?.elements.back?.value;
const key = `draft:${address}`;
const posted = form?.dataset.draft === "posted";

function restore(draft) {
  for (const control of form.elements) {
    if (!control.name || control.name === "formToken") continue;
    if (control.matches("[type=checkbox], [type=radio]")) control.checked = draft.getAll(control.name).includes(control.value);
    else if (draft.has(control.name) && !control.matches("button")) control.value = draft.get(control.name);
    if (control.name && control.value !== control.defaultValue && control.matches("input:not([type=radio], [type=checkbox]), textarea")) {
      control.closest("details")?.setAttribute("open", "");
    }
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
  dropSavedDraft();
  document.querySelector(".account")?.addEventListener("submit", () => sessionStorage.clear());
  if (!address) return false;
  // Going back to a page that a POST has made would ask to send the form again.
  if (posted) history.replaceState(null, "", address);
  const save = () => {
    const fields = new URLSearchParams(new FormData(form));
    fields.delete("formToken");
    sessionStorage.setItem(key, fields);
  };
  form.addEventListener("input", save);
  form.addEventListener("submit", () => (save(), sessionStorage.setItem("sent", key)));
  form.querySelector("[data-discards]")?.addEventListener("click", () => sessionStorage.removeItem(key));
  const draft = !posted && sessionStorage.getItem(key);
  if (draft) restore(new URLSearchParams(draft));
  return Boolean(draft);
}
