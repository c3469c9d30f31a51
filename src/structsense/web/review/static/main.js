// Joins the review to the page: draws it once a frame, and passes on keys and clicks.

import { card, colourOf, emptyCard, markStyle, row } from "./cards.js";
import { counted, make, number, one } from "./dom.js";
import { applies, commandFor, COMMANDS } from "./keys.js";
import { List } from "./list.js";
import { dismiss } from "./prompt.js";
import { isMention, labelOf, Review, stopsOf } from "./review.js";
import { call } from "./server.js";
import { Text } from "./text.js";

const LAYERS = ["entity", "key_term", "relation", "record"];

const state = await call("state").catch((error) => {
  one("#tally").textContent = `The review could not be loaded. ${error.message}`;
  throw error;
});
let frame = null;
let hasMoved = false;
let hidden = new Set();
let failuresDrawn = [];
let detailsDrawn = "";
let isFinished = false;

const review = new Review(state, { item: place, change: schedule });
const list = new List(
  (id) => row(review, review.items.get(id)),
  (id) => review.go(id),
);
const text = new Text((spans) => markStyle(review, (id) => !hidden.has(id), spans), pick);
const labels = new Set();

function place(id) {
  const item = review.items.get(id);
  if (!item) return text.place(id, []);
  const layer = LAYERS.indexOf(item.kind);
  text.place(
    id,
    stopsOf(item).flatMap(({ span }, stop) => (span ? [{ id, stop, layer, start: span[0], end: span[1] }] : [])),
  );
  if (!labels.has(labelOf(item))) {
    labels.add(labelOf(item));
    one("#label").append(make("option", { value: labelOf(item) }, labelOf(item)));
  }
}

/** Another click on the same place goes to the next item that covers it. */
function pick(spans) {
  const shown = spans.filter((span) => span.id && !hidden.has(span.id));
  const ids = [...new Set(shown.map((span) => span.id))];
  const isOn = shown.some((span) => span.id === review.currentId && span.stop === review.stopNumber);
  const at = ids.indexOf(review.currentId);
  const span = shown.find(({ id }) => id === ids[isOn ? (at + 1) % ids.length : Math.max(at, 0)]);
  if (!span) return;
  dismiss();
  review.go(span.id, span.stop);
  one("#queue").focus();
}

function schedule(moved) {
  hasMoved ||= moved;
  frame ??= requestAnimationFrame(draw);
}

function write(selector, content) {
  if (one(selector).textContent !== content) one(selector).textContent = content;
}

function draw() {
  const moved = hasMoved;
  [frame, hasMoved] = [null, false];
  if (isFinished) return;
  let pending = 0;
  for (const item of review.items.values()) pending += review.statusOf(item) === "pending";
  const total = review.items.size;
  write(
    "#tally",
    `${number(total - pending)} of ${number(total)} decided${hidden.size ? ` · ${number(review.shown.length)} shown` : ""}`,
  );
  one("progress").value = total ? 1 - pending / total : 1;
  drawCard(pending);
  drawSaving();
  list.show(review.shown, review.shown.indexOf(review.currentId));
  text.paint();
  const span = review.stop.span ?? review.current?.spans[0];
  if (moved && span) text.reveal({ start: span[0], end: span[1] });
}

function drawCard(pending) {
  for (const command of COMMANDS) {
    if (command.button) command.button.hidden = !applies(command, review);
  }
  const content = make("div", {}, review.current ? card(review, review.current, text) : emptyCard(review, pending));
  // A reply about another item leaves the card alone, and so its scrolling, its focus and a click in progress.
  if (content.outerHTML === detailsDrawn) return;
  detailsDrawn = content.outerHTML;
  one("#details").replaceChildren(content);
  one("#details").scrollTop = 0;
  if (review.stopNumber) one("#details [aria-current]")?.scrollIntoView({ block: "nearest" });
}

function drawSaving() {
  const {
    outbox: { waiting, isOffline },
    failures,
  } = review;
  const [style, words] = isOffline
    ? ["failed", `${counted(waiting.length, "decision")} not saved.`]
    : waiting.length
      ? ["saving", "Saving…"]
      : failures.length
        ? ["failed", `${number(failures.length)} failed.`]
        : ["saved", "All saved."];
  one("#saving").className = style;
  write("#saving", words);
  write("#message", isOffline ? "The server does not answer. Trying again…" : review.message);
  one("#message").title = review.message;
  one("#finish").disabled = waiting.length > 0;
  if (failures.length === failuresDrawn.length && failures.every((failure, at) => failure === failuresDrawn[at]))
    return;
  failuresDrawn = [...failures];
  one("#failures").replaceChildren(
    ...failures.map((failure) => {
      const button = make("button", { "aria-label": "Dismiss" }, "✕");
      button.addEventListener("click", () => review.dismiss(failure));
      return make("p", {}, make("span", {}, make("b", {}, `${failure.what}: not done. `), failure.reason), button);
    }),
  );
}

function applyFilter() {
  const [words, label, wanted] = [one("#search").value.trim().toLowerCase(), one("#label").value, one("#state").value];
  const isWanted = (item) => (wanted === "doubtful" ? item.doubts.length > 0 : review.statusOf(item) === wanted);
  const wording = (item) => [
    item.text,
    labelOf(item),
    item.concept?.match?.ontology_label,
    item.concept?.match?.curie,
    ...item.doubts,
  ];
  review.filter(
    (item) =>
      (!label || labelOf(item) === label) &&
      (!wanted || isWanted(item)) &&
      (!words || wording(item).join("\n").toLowerCase().includes(words)),
  );
  const shown = new Set(review.shown);
  hidden = new Set(review.order.filter((id) => !shown.has(id)));
}

function run(command) {
  if (applies(command, review)) command.run(review, text);
  else if (review.current && !command.moves) review.say(`“${command.help}” does not apply here.`);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || one("#keys").open) return;
  if (event.target.closest("#sieve")) {
    if (event.key !== "Escape" && (event.key !== "Enter" || event.isComposing)) return;
    event.preventDefault();
    return one("#queue").focus();
  }
  if (event.key === "Escape") return one("#prompt").hidden ? review.dismiss(review.failures[0]) : dismiss();
  const command = commandFor(event.key);
  // In the document, arrows scroll and extend a selection.
  if (!command || (event.key.startsWith("Arrow") && (event.shiftKey || event.target.id === "text"))) return;
  event.preventDefault();
  // Keys that were meant for an open question must not become decisions because a click took its focus.
  if (!one("#prompt").hidden && !(event.key === "m" && text.selection())) return one("#answer").focus();
  if (command.moves || !event.repeat) run(command);
});

document.addEventListener("click", (event) => {
  const [button, field] = [event.target.closest("[data-key]"), event.target.closest("[data-stop]")];
  if (button || field) dismiss();
  if (button) run(commandFor(button.dataset.key));
  else if (field) review.go(review.currentId, Number(field.dataset.stop));
});
// A press on a button would clear the selection that it is to act on.
one("#general").addEventListener("mousedown", (event) => event.preventDefault());
one("#text").addEventListener("mouseup", () => {
  if (text.selection() && review.task.takes_mentions) review.say("Press m to add the selection as a mention.");
});
one("#sieve").addEventListener("input", applyFilter);
one("#finish").addEventListener("click", () =>
  call("finish", { method: "POST" }).then(
    () => {
      isFinished = true;
      const words = [make("h2", {}, "The review is saved"), make("p", {}, "You can close this tab.")];
      document.body.replaceChildren(make("main", { class: "empty", role: "status" }, words));
      document.addEventListener("keydown", (event) => event.stopPropagation(), true);
    },
    (error) => review.say(`Could not finish. ${error.message}`),
  ),
);
addEventListener("beforeunload", (event) => review.outbox.waiting.length && event.preventDefault());

one("#label").append(make("option", { value: "" }, "Any label"));
state.labels.forEach(colourOf);
for (const item of review.items.values()) {
  if (isMention(item)) colourOf(labelOf(item));
  place(item.id);
}
one("#card").classList.toggle(
  "tall",
  state.items.some((item) => item.fields.length > 0),
);
one("#queue").focus();
schedule(true);
