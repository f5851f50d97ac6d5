// Draws the page from its model. The server has rendered every view hidden, with its text.

import { now, until } from "./api.js";
import { canCheck } from "./lot.js";

export const page = document.querySelector("main").dataset;
export const byID = (id) => document.getElementById(id);
export const part = (card, name) => card.querySelector(`[data-part="${name}"]`);
const isEvent = page.kind === "event";
const language = document.documentElement.lang;
const times = new Intl.DateTimeFormat(language, { year: "numeric", month: "long", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
const timeOf = (time) => times.format(new Date(time));

// A screen reader would announce the text again if it were rewritten unchanged.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function show(element, shown) {
  if (element && element.hidden === Boolean(shown)) element.hidden = !shown;
  return Boolean(shown);
}

// say shows the text that an element has under a name, with its {placeholders} filled in, or else hides the element.
export function say(element, name, values) {
  const text = name && element.dataset[name];
  if (show(element, text)) write(element, text.replace(/{(\w+)}/g, (_, placeholder) => values[placeholder]));
}

function showCountdown(element, time, shown) {
  const seconds = Math.ceil(until(time) / 1000);
  if (!show(element, shown && seconds > 0)) return;
  const [days, clock] = [Math.floor(seconds / 86400), new Date(seconds * 1000).toISOString().slice(11, 19)];
  say(element.querySelector("b"), days ? "days" : "hours", { days, clock });
}

export const signedIn = ({ session }) => session?.endsAt > now();

// phaseOf applies the clock to the last known state, so that the button is enabled on time without a request.
export function phaseOf({ state }) {
  if (state.state === "CLOSED" || until(state.closesAt) <= 0) return "CLOSED";
  return state.state === "UPCOMING" && until(state.opensAt) <= 0 ? "OPEN" : state.state;
}

// stageOf says which one card stands for the current round. There is none once the user has entered it.
function stageOf(model) {
  const phase = phaseOf(model);
  if (model.sending) return "entry";
  if (model.rounds?.some(({ round }) => round === model.state.round)) return null;
  if (phase === "OPEN" || phase === "UPCOMING") return signedIn(model) && !model.rounds && !model.trouble ? "checking" : "entry";
  // Until the server has said otherwise, the user may be among those who got in.
  if (signedIn(model) && !model.rounds) return "checking";
  return { SOLD_OUT: "sold-out", PAUSED: "paused", CLOSED: "closed" }[phase];
}

function drawEntry(model) {
  const { state, session } = model;
  const phase = phaseOf(model);
  say(part(byID("entry"), "round"), page.rounds > 1 && "text", state);
  showCountdown(byID("opens-in"), state.opensAt, phase === "UPCOMING");
  showCountdown(byID("closes-in"), state.closesAt, phase === "OPEN" && until(state.closesAt) < 86_400_000);
  show(byID("form"), signedIn(model));
  // A page that frames this one renews the token, and nobody waits here for an opening that is many hours away.
  const waiting = phase === "UPCOMING" && until(state.opensAt) < 6 * 3_600_000 && parent === window;
  say(byID("lapses"), waiting && signedIn(model) && session.endsAt < Date.parse(state.opensAt) + 5000 && "text");
  byID("send").ariaDisabled = String(model.sending || phase !== "OPEN");
  return signedIn(model) || !byID("opens-in").hidden || !byID("closes-in").hidden;
}

// fateOf names the text that says what has become of a coupon.
function fateOf(coupon) {
  const reason = coupon.unusableReason;
  // The shop's dates and pauses do not apply to a partner's code.
  if (coupon.reward.type === "PARTNER_CODE") return coupon.status === "REVOKED" ? "revoked" : "partners";
  if (coupon.status === "HELD") return "held";
  if (!reason) return until(coupon.validUntil) > 0 ? "usable" : "expired";
  return { coupon_used: "used", coupon_revoked: "revoked", coupon_expired: "expired", coupon_not_yet_valid: "early", campaign_ended: "ended", campaign_paused: "paused" }[reason] ?? "unusable";
}

function drawCoupon(card, { coupon, tier }) {
  const fate = fateOf(coupon);
  const gone = ["used", "revoked", "expired", "ended"].includes(fate);
  const money = new Intl.NumberFormat(language, { style: "currency", currency: coupon.currency, minimumFractionDigits: page.decimals, maximumFractionDigits: page.decimals });
  card.classList.toggle("gone", gone);
  card.dataset.code = coupon.partnerCode ?? coupon.code;
  say(part(card, "title"), gone ? fate : "won");
  say(part(card, "fate"), fate, { from: timeOf(coupon.validFrom), until: timeOf(coupon.validUntil) });
  write(part(card, "prize"), JSON.parse(page.prizes)[tier ?? 0] ?? "");
  say(part(card, "balance"), !gone && coupon.balance < coupon.reward.amount && "text", { balance: money.format(coupon.balance / 10 ** page.decimals) });
  const isPartners = coupon.reward.type === "PARTNER_CODE";
  if (show(part(card, "code"), !isPartners || coupon.partnerCode)) write(part(card, "code"), coupon.partnerCode ?? coupon.code.match(/.{1,5}/g).join("-"));
  show(part(card, "copy"), !gone);
  show(part(card, "qr"), !gone && part(card, "qr").src);
  show(part(card, "show-qr"), !gone && !isPartners && !part(card, "qr").src);
}

function drawResult(card, result) {
  say(part(card, "round"), page.rounds > 1 && "text", result);
  if (result.coupon) {
    drawCoupon(card, result);
  } else if (result.status === "NOT_WON") {
    const number = (result.waitlistPosition ?? result.rank)?.toLocaleString(language);
    say(part(card, "standing"), result.waitlistPosition ? "waiting" : result.rank ? "ranked" : "thanks", { number });
  } else if (isEvent) {
    const ended = page.status === "ENDED";
    say(part(card, "results-at"), ended ? "ended" : until(result.announceAt) > 0 ? "text" : "counting", { time: timeOf(result.announceAt) });
    showCountdown(part(card, "results-in"), result.announceAt, !ended);
  }
  show(part(card, "lot"), canCheck && result.ticket);
}

// drawResults keeps each card that is still right, since it may have the focus.
function drawResults(rounds) {
  const list = byID("results");
  const cards = rounds.map((result) => {
    const kind = result.coupon ? "coupon" : result.status === "PENDING" ? "pending" : "lost";
    const card = byID(`${kind}-${result.round}`) ?? byID(kind).content.firstElementChild.cloneNode(true);
    [card.id, card.dataset.round] = [`${kind}-${result.round}`, result.round];
    drawResult(card, result);
    return card;
  });
  for (const card of [...list.children]) if (!cards.includes(card)) card.remove();
  cards.forEach((card, i) => list.children[i] !== card && list.insertBefore(card, list.children[i]));
}

export function draw(model) {
  const { state, rounds, session } = model;
  const [stage, phase] = [stageOf(model), phaseOf(model)];
  for (const id of ["checking", "sold-out", "paused", "closed"]) show(byID(id), stage === id);
  show(byID("entry"), stage === "entry" && drawEntry(model));
  say(byID("closed-results-at"), isEvent && page.status !== "ENDED" && until(state.announceAt) > 0 && "text", { time: isEvent && timeOf(state.announceAt) });
  if (show(byID("sign-in"), !signedIn(model))) say(part(byID("sign-in"), "title"), session ? "again" : "first");

  drawResults(rounds ?? []);
  // The form comes first from an hour before it is needed, so that nothing moves at the opening.
  const formFirst = stage === "entry" && until(state.opensAt) < 3_600_000;
  const anchor = byID(formFirst ? "earlier" : "current");
  if (byID("results").nextElementSibling !== anchor) anchor.before(byID("results"));

  const unasked = page.olderRounds !== undefined && !model.history;
  const noEntry = phase === "CLOSED" ? stage === "closed" : state.round > 1 && rounds?.length === 0;
  if (show(byID("earlier"), isEvent && rounds && signedIn(model) && (unasked || noEntry))) {
    say(part(byID("earlier"), "title"), unasked ? "unasked" : phase === "CLOSED" ? "none" : "noneBefore");
    show(byID("ask-earlier"), !model.history);
  }
  if (show(byID("commitment"), state.drawCommitment)) write(byID("commitment").querySelector("code"), state.drawCommitment);
  if (show(byID("guest"), session) && byID("user")) write(byID("user"), session.user);

  const alert = byID("alert");
  const before = alert.textContent;
  say(alert, model.sending ? model.retrying : (model.refusal ?? (model.trouble === "busy" ? "unreachable" : model.trouble)));
  if (alert.hidden) write(alert, "");
  else if (alert.textContent !== before) alert.scrollIntoView({ block: "nearest" });
}

// renewOffer takes the offer from a fresh copy of the page. It reloads if the form asks for other fields.
export function renewOffer(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const fieldsIn = (root) => Array.from(root.querySelectorAll("#form input"), ({ name }) => name).join();
  if (fieldsIn(fresh) !== fieldsIn(document)) return location.reload();
  for (const selector of ["header", "#lot-rule"]) document.querySelector(selector)?.replaceWith(fresh.querySelector(selector) ?? "");
  delete page.olderRounds;
  Object.assign(page, fresh.querySelector("main").dataset);
}

// markField shows or clears a field's problem, where the user can see it.
export function markField(name, problem) {
  if (!byID(name)) return;
  byID(name).ariaInvalid = problem ? "true" : null;
  say(byID(`bad-${name}`), problem);
  if (problem) byID(`bad-${name}`).scrollIntoView({ block: "nearest" });
}
