// Every command, with its keys. The buttons and the key list are made from this table.

import { make, one } from "./dom.js";
import * as questions from "./questions.js";
import { isMention } from "./review.js";

const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→" };

const hasItem = (review) => Boolean(review.current);
const isLive = (review) => hasItem(review) && review.statusOf(review.current) !== "rejected";
const hasTerm = (review) =>
  isLive(review) && (isMention(review.current) || typeof review.stop.field?.value === "string");

/** `moves` may repeat while its key is held. `on` is the bar that shows its button. */
export const COMMANDS = [
  { keys: ["j", "ArrowDown"], help: "Next item", moves: true, run: (review) => review.step(1) },
  { keys: ["k", "ArrowUp"], help: "Previous item", moves: true, run: (review) => review.step(-1) },
  {
    keys: ["ArrowRight"],
    help: "Next place or field of this item",
    moves: true,
    when: hasItem,
    run: (review) => review.stepWithin(1),
  },
  {
    keys: ["ArrowLeft"],
    help: "Previous place or field",
    moves: true,
    when: hasItem,
    run: (review) => review.stepWithin(-1),
  },
  {
    keys: ["a"],
    name: "Accept",
    on: "actions",
    help: "Accept, and go to the next undecided item",
    when: hasItem,
    run: questions.accept,
  },
  {
    keys: ["r"],
    name: "Reject",
    on: "actions",
    help: "Reject, and go to the next undecided item",
    when: hasItem,
    run: questions.reject,
  },
  {
    keys: ["l"],
    name: "Label",
    on: "actions",
    help: "Choose another label",
    run: questions.relabel,
    when: (review) => isLive(review) && review.current.kind === "entity",
  },
  {
    keys: ["c"],
    name: "Concept",
    on: "actions",
    help: "Search for another concept",
    when: hasTerm,
    run: questions.chooseConcept,
  },
  { keys: ["x"], help: "No concept fits", when: hasTerm, run: questions.clearConcept },
  {
    keys: ["e"],
    name: "Edit",
    on: "actions",
    help: "Edit the field, or a mention's wording",
    when: isLive,
    run: questions.edit,
  },
  {
    keys: ["o"],
    help: "Reject only this place of a mention",
    run: questions.rejectPlace,
    when: (review) =>
      isLive(review) && isMention(review.current) && review.current.spans.length > 1 && !review.stop.field,
  },
  {
    keys: ["m"],
    name: "Add mention",
    on: "general",
    help: "Add a missed mention: select it first, or type its words",
    when: (review) => review.task.takes_mentions,
    run: questions.addMention,
  },
  {
    keys: ["n"],
    name: "Add record",
    on: "general",
    help: "Add a missed record or relation",
    when: (review) => Object.keys(review.task.record_fields).length > 0,
    run: questions.addRecord,
  },
  { keys: ["f"], name: "Feedback", on: "general", help: "Write to the feedback agent", run: questions.giveFeedback },
  { keys: ["u"], name: "Undo", on: "general", help: "Undo the last decision", run: (review) => review.undo() },
  { keys: ["/"], help: "Filter the queue", run: () => one("#search").select() },
  { keys: ["?"], help: "Show this list", run: () => one("#keys").showModal() },
];

export const applies = (command, review) => command.when?.(review) ?? true;
export const commandFor = (key) =>
  COMMANDS.find(({ keys }) => keys.includes(key.length === 1 ? key.toLowerCase() : key));

const cap = (key) => make("kbd", {}, NAMES[key] ?? key);

for (const command of COMMANDS) {
  const [key] = command.keys;
  one("#keys dl").append(make("dt", {}, command.keys.map(cap)), make("dd", {}, command.help));
  if (command.on) {
    command.button = make(
      "button",
      { "data-key": key, "aria-keyshortcuts": key, title: command.help },
      command.name,
      " ",
      cap(key),
    );
    one(`#${command.on}`).append(command.button);
  }
}
one("#keys button").addEventListener("click", () => one("#keys").close());
