// What the page knows: the items, the cursor, and which decisions are on their way.
// A key acts at once on the item under the cursor. No reply moves the cursor off an item that still exists.

import { Outbox } from "./server.js";

export const KEY_TERM = "key term";

export const isMention = (item) => item.kind === "entity" || item.kind === "key_term";
export const labelOf = (item) => item.label || (isMention(item) ? KEY_TERM : "fields");

/** Where ← and → stop: a mention's places, then each field with each of its quotes. */
export function stopsOf(item) {
  const places = isMention(item) ? item.spans.map((span) => ({ span })) : [];
  return [
    ...places,
    ...item.fields.flatMap((field) =>
      field.spans.length ? field.spans.map((span) => ({ span, field })) : [{ field }],
    ),
  ];
}

export class Review {
  items = new Map();
  /** The IDs in the queue's order, which stands while the page is open, and those that the filter lets through. */
  order = [];
  shown = [];
  currentId = null;
  stopNumber = 0;
  failures = [];
  message = "";
  #history = [];
  #expected = new Map();
  #on;

  /** `on.item(id)` is told of each item that changes, and `on.change(moved)` when the page is to be drawn. */
  constructor(state, on) {
    this.task = state;
    this.#on = on;
    for (const item of state.items) this.items.set(item.id, item);
    this.order = [...this.items.keys()];
    this.shown = [...this.order];
    this.currentId = this.#nextPending();
    this.outbox = new Outbox(state.revision, {
      isMoot: (entry) => this.#isMoot(entry),
      settled: (entry, outcome) => this.#settle(entry, outcome),
      stalled: () => on.change(false),
    });
  }

  get current() {
    return this.items.get(this.currentId);
  }

  get stop() {
    return (this.current && stopsOf(this.current)[this.stopNumber]) ?? {};
  }

  /** As it will be once the decisions on their way are saved. */
  statusOf(item) {
    return this.#expected.get(item.id)?.status ?? item.status;
  }

  isSaving(item) {
    return this.#expected.has(item.id);
  }

  failureOf(item) {
    return this.failures.find((failure) => failure.id === item.id);
  }

  go(id, stopNumber = 0) {
    [this.currentId, this.stopNumber] = [id, stopNumber];
    this.#on.change(true);
  }

  step(distance) {
    const at = this.shown.indexOf(this.currentId);
    const from = at < 0 && distance < 0 ? this.shown.length : at;
    this.go(this.shown[Math.min(Math.max(from + distance, 0), this.shown.length - 1)] ?? null);
  }

  stepWithin(distance) {
    const count = stopsOf(this.current).length;
    this.go(this.currentId, (this.stopNumber + distance + count) % count || 0);
  }

  /** With nothing left the cursor is on no item, so that a key too many overturns nothing. */
  advance() {
    this.go(this.#nextPending());
  }

  filter(passes) {
    this.shown = this.order.filter((id) => passes(this.items.get(id)));
    this.go(this.shown.includes(this.currentId) ? this.currentId : (this.#nextPending() ?? this.shown[0] ?? null));
  }

  say(message) {
    this.message = message;
    this.#on.change(false);
  }

  /** `what` names the decision in a failure, and `status` is what its item should come to. */
  decide(decision, what, status) {
    const entry = { decision, what, id: decision.id, status, from: [this.currentId, this.stopNumber] };
    entry.before = entry.id && this.statusOf(this.items.get(entry.id) ?? {});
    this.#history.push(entry);
    this.#post(entry);
  }

  undo() {
    const reverts = this.#history.pop();
    this.#post({ decision: { action: "undo" }, what: "Undo", id: reverts?.id, status: reverts?.before, reverts });
    // Only the reply can tell which item a decision from before this page was opened belongs to.
    this.go(...(reverts?.from ?? [null]));
  }

  dismiss(failure) {
    this.failures = this.failures.filter((other) => other !== failure);
    this.#on.change(false);
  }

  #post(entry) {
    if (entry.id) {
      this.#expected.set(entry.id, entry);
      this.failures = this.failures.filter((failure) => failure.id !== entry.id);
    }
    this.outbox.post(entry);
    this.say(entry.decision.action === "feedback" ? "The feedback agent is working…" : "");
  }

  #isMoot({ decision, id, reverts }) {
    // To undo a decision that came to nothing would take back the one before it.
    if (reverts) return !reverts.hasEffect;
    // The decision before may have taken the item along, as another spelling or as a relation of its entity.
    return decision.action === "reject" && this.items.get(id)?.status === "rejected";
  }

  #settle(entry, { reply, refusal }) {
    if (this.#expected.get(entry.id) === entry) this.#expected.delete(entry.id);
    if (!entry.hasEffect) this.#history = this.#history.filter((other) => other !== entry);
    for (const reason of refusal ? [refusal] : (reply?.refusals ?? [])) {
      this.failures.push({ id: entry.id, what: entry.what, decision: entry.decision, reason });
    }
    this.message = reply?.summary ?? "";
    const before = this.currentId;
    if (reply) this.#apply(reply);
    const isFollowed = before ? !this.current : entry.decision.action === "undo" && !entry.reverts;
    if (isFollowed) this.go(reply?.touched.find((id) => this.items.has(id)) ?? null);
    else this.#on.change(false);
  }

  #apply({ items, gone }) {
    const fresh = items.map((item) => item.id).filter((id) => !this.items.has(id));
    for (const item of items) this.items.set(item.id, item);
    for (const id of gone) this.items.delete(id);
    if (fresh.length || gone.length) {
      const renew = (ids) =>
        ids.toSpliced(ids.indexOf(this.currentId) + 1, 0, ...fresh).filter((id) => this.items.has(id));
      [this.order, this.shown] = [renew(this.order), renew(this.shown)];
    }
    for (const id of [...items.map((item) => item.id), ...gone]) this.#on.item(id);
    if (this.current) this.stopNumber = Math.max(Math.min(this.stopNumber, stopsOf(this.current).length - 1), 0);
  }

  #nextPending() {
    const at = this.shown.indexOf(this.currentId);
    const isPending = (id) => this.statusOf(this.items.get(id)) === "pending";
    return this.shown.slice(at + 1).find(isPending) ?? this.shown.find(isPending) ?? null;
  }
}
