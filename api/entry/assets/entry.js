// Keeps the page's model current. All that it knows of the user comes from the server, and view.js draws it.

import { backOff, call, now, setClock, sleep, stored, takeSession, until, withJitter } from "./api.js";
import { checkTicket } from "./lot.js";
import { byID, draw, markField, page, part, phaseOf, renewOffer, say, show, signedIn } from "./view.js";

const base = `/v1/campaigns/${page.campaign}`;
const model = {
  state: JSON.parse(page.state),
  session: takeSession(),
  // rounds are the user's own, newest first. They are null until the server has told them.
  rounds: null,
  // history has their older rounds, once they have asked for them.
  history: null,
  // trouble is why the last refresh failed, and retrying why a claim that is being sent has no answer yet.
  trouble: null,
  sending: false,
  retrying: null,
  // refusal names the text that says why the last claim came to nothing.
  refusal: null,
};
setClock(model.state.serverTime, performance.getEntriesByType("navigation")[0]?.responseStart);

let [timer, failures, pendingPolls, latestRefresh] = [0, 0, 0, 0];
const participant = ({ user }) => `${base}/participants/${encodeURIComponent(user)}`;
const hasEntered = () => model.rounds?.some(({ round }) => round === model.state.round);

function setRounds(rounds) {
  const older = (model.history ?? []).filter(({ round }) => !rounds.some((known) => known.round === round));
  model.rounds = [...rounds, ...older].sort((a, b) => b.round - a.round);
}

// refresh drops its answers if a claim or another refresh has begun since, because they may be out of date.
async function refresh(withState = true) {
  const [own, { session }] = [++latestRefresh, model];
  const [state, mine] = await Promise.all([withState && call(`${base}/state`), signedIn(model) && call(participant(session), session)]);
  if (state.ok && state.content.updatedAt !== JSON.parse(page.state).updatedAt) {
    await fetch(location.href).then(async (answer) => answer.ok && renewOffer(await answer.text())).catch(() => {});
  }
  if (own !== latestRefresh) return;
  if (state.ok) {
    model.state = state.content;
    setClock(model.state.serverTime);
  }
  if (mine.ok) setRounds(mine.content.rounds);
  if (hasEntered()) model.refusal = null;
  model.trouble = state.trouble ?? mine.trouble ?? null;
  failures = model.trouble ? failures + 1 : 0;
  settle(Math.max(state.wait ?? 0, mine.wait ?? 0));
}

// tick turns to the next round when this one is over for the user. That may open as this one closes, and must not wait for a request.
function tick() {
  const { state } = model;
  const done = state.state === "SOLD_OUT" || hasEntered();
  if (state.nextRound && !model.sending && (until(state.closesAt) <= 0 || (done && until(state.nextRound.opensAt) < 600_000))) {
    model.state = { ...state.nextRound, state: "UPCOMING" };
  }
  noteCommitment();
  draw(model);
}

// settle draws the model, and plans the next refresh: in 30 to 60 seconds, or when a change is expected sooner.
function settle(retryAfter = 0) {
  tick();
  const newest = document.querySelector("#results .ticket:not(.gone)");
  if (newest && !part(newest, "show-qr").hidden) showQR(newest);

  const waits = [withJitter(30_000)];
  for (const { status, announceAt } of model.rounds ?? []) {
    if (status !== "PENDING") continue;
    // Back off as a result or a drop's coupon becomes more overdue.
    const due = announceAt ? until(announceAt) : -2000 * ++pendingPolls;
    waits.push(due > 0 ? due + withJitter(500) : withJitter(1000 - due / 2));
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
// It returns null if another user has signed in meanwhile.
async function claim(details) {
  const [giveUpAt, { user }] = [performance.now() + 120_000, model.session];
  for (let failures = 0; model.session?.user === user; ) {
    const answer = await call(`${base}/claims`, model.session, details);
    if (model.session?.user !== user) break;
    // This page's clock may be slightly ahead of the server's.
    const early = answer.content.code === "not_open" && Math.abs(until(model.state.opensAt)) < 3000;
    model.retrying = answer.trouble ?? (answer.content.status === "PENDING" ? "busy" : null);
    if (!(model.retrying || early) || performance.now() > giveUpAt) return answer;
    draw(model);
    const online = new Promise((resolve) => addEventListener("online", resolve, { once: true }));
    await Promise.race([online, sleep(early ? withJitter(100) : backOff(failures++, answer.wait))]);
  }
  return null;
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

const refusals = { closed: "closed", not_eligible: "notEligible", user_limit_reached: "atLimit", sold_out: "soldOut" };

async function enter(round) {
  latestRefresh++;
  Object.assign(model, { sending: true, retrying: null, refusal: null });
  draw(model);
  const answer = await claim({ ...typed(), round });
  if (!answer) {
    model.sending = false;
    return refresh();
  }
  const { ok, content } = answer;
  markFields(content);
  // What the claim has said of a coupon or an entry is shown at once. The server then adds the rest.
  if (ok) setRounds([{ round, status: content.coupon ? "WON" : "PENDING", announceAt: content.announceAt, coupon: content.coupon }, ...(model.rounds ?? []).filter((known) => known.round !== round)]);
  if (content.code === "sold_out") model.state.state = "SOLD_OUT";
  // An event's entry needs nothing more from the server, and neither does a refusal that the page can explain.
  const marked = document.querySelector("[aria-invalid]");
  if (!(content.announceAt || marked || (content.code === "sold_out" && model.rounds) || model.retrying)) await refresh();
  model.sending = false;
  settle();
  // A refusal needs words unless a field or the card that has replaced the form gives them.
  if (!ok && !marked && !byID("entry").hidden && signedIn(model)) {
    const refusal = (model.refusal = model.retrying ? "gaveUp" : (refusals[content.code] ?? "refused"));
    if (model.state.round !== round) setTimeout(() => model.refusal === refusal && (model.refusal = null), 20_000);
  }
  draw(model);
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
  const { ticket, seedFits, wins, passedOver, promoted } = await checkTicket(record, noted ?? record.commitment, model.session.user);
  const agrees = seedFits && wins === (model.rounds.find((result) => result.round === round).status === "WON");
  say(part(card, "verdict"), !agrees ? "wrong" : passedOver ? "passedOver" : promoted ? "promoted" : wins ? "wins" : "loses");
  say(part(card, "seed"), seedFits && (noted ? "noted" : "notNoted"));
  show(part(card, "tickets"), true);
  part(card, "ticket").textContent = ticket;
  part(card, "last").textContent = record.lastWinningTicket ?? "–";
}

const cardActions = { copy, "show-qr": showQR, check: checkLot };
byID("results").addEventListener("click", ({ target }) => cardActions[target.dataset.part]?.(target.closest("section"), target));
byID("ask-earlier").addEventListener("click", async () => {
  const { session } = model;
  const { ok, trouble, content } = await call(`${participant(session)}?history=true`, session);
  if (model.session?.user !== session.user) return;
  if (ok) setRounds((model.history = content.rounds));
  model.trouble = trouble ?? null;
  settle();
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
  if (session?.user !== model.session?.user) {
    latestRefresh++;
    Object.assign(model, { rounds: null, history: null, refusal: null });
    if (model.session) byID("form").reset();
    markFields({});
  }
  model.session = session;
  draw(model);
  if (!model.sending) refresh(false);
});

// A page that frames this one is told its height. It is asked for a token, less and less often, while this one's is about to run out.
let [asks, askedAt] = [0, -Infinity];
function askForToken() {
  const waited = performance.now() - askedAt;
  if (!model.session || model.session.endsAt - now() > 30_000 || waited < 1000 * Math.min(2 ** asks, 30)) return;
  [asks, askedAt] = [waited > 60_000 ? 1 : asks + 1, performance.now()];
  parent.postMessage({ dibs: "token" }, "*");
}
if (parent !== window) {
  new ResizeObserver(() => parent.postMessage({ dibs: "height", height: Math.ceil(document.documentElement.getBoundingClientRect().height) }, "*")).observe(document.documentElement);
  setInterval(askForToken, 1000);
}

// Timers do not run while a phone sleeps.
document.addEventListener("visibilitychange", poll);
addEventListener("online", poll);
setInterval(tick, 100);
tick();
refresh(false);
