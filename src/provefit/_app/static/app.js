// Every page is plain forms. This sends them without a reload, and follows a long step.
"use strict";

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const isTyped = (field) => field?.matches("input:not([type=checkbox])") && field.value !== field.defaultValue;

function complain(text) {
  document.querySelector(".problem")?.remove();
  const line = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text });
  document.querySelector("main").prepend(line);
}
const lost = () => complain("The app does not answer. Start it again and open its new address; your work is saved.");

// The user may have gone on typing meanwhile, so the focus and its unsent text are kept.
function swap(page, sent) {
  const focused = document.activeElement;
  const unsent = isTyped(focused) && sent.get(focused) !== focused.value;
  if (unsent) focused.dataset.sent = `${focused.value} ${focused.checked}`;  // its removal sends nothing
  const opened = [...document.querySelectorAll("details[open]")].map((each) => each.id);
  document.querySelector("main").replaceWith(page.querySelector("main"));
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  const again = document.getElementById(focused.id);
  again?.focus({ preventScroll: true });
  if (unsent && again) again.value = focused.value;
  else if (again?.select) again.select();
}

async function send(form, button) {
  const sent = new Map([...form.elements].map((field) => [field, field.value]));
  const body = new URLSearchParams(new FormData(form, button));
  document.querySelector("main").setAttribute("aria-busy", "true");
  const response = await fetch(form.action, { method: "POST", body });
  const page = await parse(response);
  if (response.ok && new URL(response.url).pathname !== location.pathname) location.assign(response.url);
  else swap(page, sent);
}

// Edits go one at a time, each to the page as the one before left it.
let queue = Promise.resolve();
const inTurn = (work) => { queue = queue.then(work).catch(lost); };

function sendField(field) {
  const { id, value, checked } = field;
  // One edit can raise a change, a submit and a focusout.
  if (field.dataset.sent === `${value} ${checked}`) return;
  field.dataset.sent = `${value} ${checked}`;
  inTurn(() => {
    const now = document.getElementById(id);
    if (!now) return;
    now.dataset.sent = field.dataset.sent;
    Object.assign(now, { value, checked });
    return send(now.form);
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-at-once]")) target.form.submit();
  else if (target.matches("[data-live] :not([data-waits])")) sendField(target);
});
// Text that was carried over a swap raises no change of its own.
document.addEventListener("focusout", ({ target }) => {
  if (target.matches("[data-live] input") && target.isConnected && isTyped(target)) sendField(target);
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches("[data-live]")) return;
  event.preventDefault();
  if (!button?.name) return isTyped(document.activeElement) && sendField(document.activeElement);
  inTurn(() => {
    const now = document.getElementById(form.id);
    return now && send(now, now.querySelector(`button[name="${button.name}"][value="${button.value}"]`));
  });
});

async function follow() {
  const response = await fetch(location.href, { redirect: "manual" });
  const page = response.ok ? await parse(response) : null;
  if (!page?.querySelector("[data-running]")) return location.reload();
  document.getElementById("status").textContent = page.getElementById("status").textContent;
  setTimeout(() => follow().catch(lost), 400);
}
if (document.querySelector("[data-running]")) follow().catch(lost);
