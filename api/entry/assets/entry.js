// Keeps the page's model current. All that it knows of the user comes from the server, and view.js draws it.

import { backOff, call, now, setClock, sleep, stored, takeSession, until, withJitter } from "./api.js";
import { checkTicket } from "./lot.js";
import { byID, draw, markField, page, part, phaseOf, say, show, signedIn } from "./view.js";

const base = `/v1/campaigns/${page.campaign}`;
const model = {
  state: JSON.parse(page.state),
  session: takeSession(),
  // rounds are the user's own, newest first. They are null until the server has told them.
  rounds: null,
  withHistory: false,
  // trouble is why the last refresh failed, and retrying why a claim that is being sent has no answer yet.
  trouble: null,
  sending: false,
  retrying: null,
  // refusal names the text that says why the last claim came to nothing.
  refusal: null,
};
setClock(model.state.serverTime, performance.getEntriesByType("navigation")[0]?.responseStart);

let [timer, failures, latestRefresh] = [0, 0, 0];

// refresh drops its answers if a claim or another refresh has begun since, because they may be out of date.
async function refresh(withState = true) {
  const [own, { session }] = [++latestRefresh, model];
  const [state, mine] = await Promise.all([
    withState && call(`${base}/state`),
    signedIn(model) && call(`${base}/participants/${encodeURIComponent(session.user)}${model.withHistory ? "?history=true" : ""}`, session),
  ]);
  if (own !== latestRefresh) return;
  if (state.ok) {
    if (state.content.round !== model.state.round) model.refusal = null;
    model.state = state.content;
    setClock(model.state.serverTime);
  }
  if (mine.ok) model.rounds = mine.content.rounds;
  if (model.rounds?.some(({ round }) => round === model.state.round)) model.refusal = null;
  model.trouble = state.trouble ?? mine.trouble ?? null;
  failures = model.trouble ? failures + 1 : 0;
  settle(Math.max(state.wait ?? 0, mine.wait ?? 0));
}

// settle draws the model, and plans the next refresh: in 30 to 60 seconds, or when a change is expected sooner.
function settle(retryAfter = 0) {
  noteCommitment();
  draw(model);
  const newest = document.querySelector("#results .ticket:not(.gone)");
  if (newest && !part(newest, "show-qr").hidden) showQR(newest);

  const waits = [withJitter(30_000)];
  for (const { status, announceAt } of model.rounds ?? []) {
    const due = announceAt ? until(announceAt) : -2000;
    // Back off as the results become more overdue.
    if (status === "PENDING") waits.push(due > 0 ? due + withJitter(500) : withJitter(1000 - due / 2));
  }
  const closesIn = until(model.state.closesAt);
  if (closesIn > 0) waits.push(closesIn + withJitter(2000));
  if (model.state.state === "PAUSED") waits.push(withJitter(5000));
  clearTimeout(timer);
  timer = setTimeout(poll, failures ? backOff(failures, retryAfter) : Math.min(...waits));
}

function poll() {
  if (!document.hidden && !model.sending) refresh();
}

// claim retries until it gets an answer. That is safe, because it names its round, in which a user has at most one place.
async function claim(details) {
  const giveUpAt = performance.now() + 120_000;
  for (let failures = 0; ; ) {
    const answer = await call(`${base}/claims`, model.session, details);
    // This page's clock may be slightly ahead of the server's.
    const early = answer.content.code === "not_open" && Math.abs(until(model.state.opensAt)) < 3000;
    model.retrying = answer.trouble ?? (answer.content.status === "PENDING" ? "busy" : null);
    if (!(model.retrying || early) || performance.now() > giveUpAt) return answer;
    draw(model);
    const online = new Promise((resolve) => addEventListener("online", resolve, { once: true }));
    await Promise.race([online, sleep(early ? withJitter(100) : backOff(failures++, answer.wait))]);
  }
}

const typed = () => Object.fromEntries(new FormData(byID("form")));

function markFields({ code, errors = [] }, names = ["name", "phone"]) {
  for (const name of names) markField(name, name === "phone" && code === "phone_taken" ? "taken" : errors.some(({ field }) => field === name) && "invalid");
}

// checkFields asks the server what a claim would say of the fields, so that a slip shows before the opening.
async function checkFields(names) {
  const fields = typed();
  const { trouble, content } = await call(`/e/${page.campaign}/check`, null, fields);
  if (!trouble && !model.sending) markFields(content, names.filter((name) => typed()[name] === fields[name]));
}

async function send(event) {
  event.preventDefault();
  if (model.sending) return;
  if (phaseOf(model) === "OPEN") await enter(model.state.round);
  else await checkFields(["name", "phone"]);
  // The focus goes to what is wrong or, once the form has gone, to what has taken its place.
  document.querySelector(byID("entry").hidden ? ".views section:not([hidden]) > h2" : "[aria-invalid]")?.focus();
}

async function enter(round) {
  const { user } = model.session;
  latestRefresh++;
  Object.assign(model, { sending: true, retrying: null, refusal: null });
  draw(model);
  const { ok, content } = await claim({ ...typed(), round });
  markFields(content);
  // What the claim has said of a coupon or an entry is shown at once. The server then adds the rest.
  if (ok && model.session?.user === user) {
    const entered = { round, status: content.coupon ? "WON" : "PENDING", announceAt: content.announceAt, coupon: content.coupon };
    if (!content.coupon || JSON.parse(page.prizes).length === 1) model.rounds = [entered, ...(model.rounds ?? []).filter((known) => known.round !== round)];
  }
  if (content.code === "sold_out") model.state.state = "SOLD_OUT";
  // An event's entry needs nothing more from the server, and neither does a refusal that the page can explain.
  const explained = content.announceAt || content.errors || (content.code === "sold_out" && model.rounds) || model.retrying;
  if (!explained) await refresh();
  const refusals = { closed: "closed", not_eligible: "notEligible", user_limit_reached: "atLimit" };
  Object.assign(model, { sending: false, refusal: model.retrying && !ok ? "gaveUp" : (refusals[content.code] ?? null) });
  settle();
}

async function showQR(card) {
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  const image = await call(`/v1/coupons/${card.dataset.code}/qr.png`, model.session);
  if (image.ok) part(card, "qr").src = URL.createObjectURL(image.content);
  card.ariaBusy = null;
  draw(model);
}

async function copy(card, button) {
  getSelection().selectAllChildren(part(card, "code"));
  // Without HTTPS there is no clipboard, and the code is only selected.
  await navigator.clipboard?.writeText(card.dataset.code).then(() => say(button, "done"), () => {});
}

// The commitment is the one thing that the browser remembers, since a check must not take the server's word for it.
const commitmentKey = (round) => `commitment:${page.campaign}:${page.createdAt}:${round}`;
function noteCommitment() {
  const { round, drawCommitment, announceAt } = model.state;
  if (drawCommitment && until(announceAt) > 0 && !stored("localStorage", commitmentKey(round))) stored("localStorage", commitmentKey(round), drawCommitment);
}

async function checkLot(card) {
  const round = Number(card.dataset.round);
  const { ok, content: record } = await call(`${base}/rounds/${round}/draw`);
  if (!ok || !record.seed) return say(part(card, "verdict"), "unavailable");
  const noted = stored("localStorage", commitmentKey(round));
  const { ticket, seedFits, wins, passedOver } = await checkTicket(record, noted ?? record.commitment, model.session.user);
  const agrees = seedFits && wins === (model.rounds.find((result) => result.round === round).status === "WON");
  say(part(card, "verdict"), !agrees ? "wrong" : wins ? "wins" : passedOver ? "passedOver" : "loses");
  say(part(card, "seed"), seedFits && (noted ? "noted" : "notNoted"));
  show(part(card, "tickets"), true);
  part(card, "ticket").textContent = ticket;
  part(card, "last").textContent = record.lastWinningTicket ?? "–";
}

const cardActions = { copy, "show-qr": showQR, check: checkLot };
byID("results").addEventListener("click", ({ target }) => cardActions[target.dataset.part]?.(target.closest("section"), target));
byID("ask-earlier").addEventListener("click", async () => {
  Object.assign(model, { withHistory: true, rounds: null });
  await refresh(false);
  document.querySelector("#results > :last-child h2, #earlier:not([hidden]) h2")?.focus();
});
byID("form").addEventListener("submit", send);
for (const field of byID("form").querySelectorAll("input")) {
  let pause;
  const check = () => (clearTimeout(pause), field.value && phaseOf(model) === "UPCOMING" && checkFields([field.name]));
  field.addEventListener("change", check);
  field.addEventListener("input", () => (clearTimeout(pause), markField(field.name), (pause = setTimeout(check, 1500))));
}
for (const button of document.querySelectorAll("[data-guest]")) {
  button.addEventListener("click", async () => (location.hash = `token=${await (await fetch("/e/guest", { method: "POST" })).text()}`));
}

// A new token arrives without a reload, so that what has been typed stays.
addEventListener("hashchange", () => {
  const session = takeSession();
  if (session?.user !== model.session?.user) Object.assign(model, { rounds: null, withHistory: false, refusal: null });
  model.session = session;
  draw(model);
  if (!model.sending) refresh(false);
});

// A page that frames this one is told its height, and asked once for each token that is about to run out.
let renewalAskedFor;
function tellParent() {
  if (!model.session || model.session.endsAt - now() > 30_000 || renewalAskedFor === model.session.token) return;
  renewalAskedFor = model.session.token;
  parent.postMessage({ dibs: "token" }, "*");
}
if (parent !== window) {
  new ResizeObserver(() => parent.postMessage({ dibs: "height", height: Math.ceil(document.documentElement.getBoundingClientRect().height) }, "*")).observe(document.documentElement);
  setInterval(tellParent, 1000);
}

// Timers do not run while a phone sleeps.
document.addEventListener("visibilitychange", poll);
addEventListener("online", poll);
setInterval(() => draw(model), 200);
draw(model);
refresh(false);
