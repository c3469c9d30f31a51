// A question below the card: a line of input and a list of choices. It takes the focus at once, so no key is lost.

import { make, one } from "./dom.js";

const [panel, input, list, note] = ["#prompt", "#answer", "#choices", "#hint"].map(one);
let question = null;
let choices = [];
let position = 0;
let search = null;

/**
 * `choices(typed, signal)` returns a list of `{content, choose, preview}`, or a promise of one.
 * Without `choices`, `submit` is given what was typed. `leave` is called however the question ends.
 */
export function ask(asked) {
  dismiss();
  question = asked;
  one("#question").textContent = asked.title;
  input.value = asked.value ?? "";
  input.placeholder = asked.placeholder ?? "";
  input.rows = asked.choices ? 1 : 3;
  panel.hidden = false;
  one("#queue").hidden = true;
  input.focus();
  input.select();
  refresh();
}

export function dismiss() {
  if (!question) return;
  const { leave } = question;
  question = null;
  search?.abort();
  panel.hidden = true;
  one("#queue").hidden = false;
  one("#queue").focus();
  leave?.(input.value);
}

function refresh() {
  search?.abort();
  const { signal } = (search = new AbortController());
  const found = question.choices?.(input.value.trim(), signal) ?? [];
  if (Array.isArray(found)) return show(found, question.hint);
  // The old choices go at once, so that Enter cannot take one that answers an earlier query.
  show([], "Searching…");
  found.then(
    (listed) => signal.aborted || show(listed, listed.length ? question.hint : "Nothing was found."),
    (error) => signal.aborted || show([], error.message),
  );
}

function show(listed, hint) {
  choices = listed;
  note.textContent = hint ?? "";
  list.replaceChildren(...choices.map(({ content }, at) => make("li", { role: "option", id: `choice${at}` }, content)));
  input.removeAttribute("aria-activedescendant");
  point(0);
}

function point(at) {
  if (!choices.length) return;
  position = (at + choices.length) % choices.length;
  [...list.children].forEach((row, index) => row.setAttribute("aria-selected", index === position));
  input.setAttribute("aria-activedescendant", `choice${position}`);
  list.children[position].scrollIntoView({ block: "nearest" });
  choices[position].preview?.();
}

function finish(at) {
  const typed = input.value.trim();
  const answer = question.choices ? choices[at]?.choose : question.submit;
  if (!answer) return;
  dismiss();
  answer(typed);
}

panel.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.isComposing) return;
  if (event.key === "Escape") dismiss();
  else if (event.target !== input) return;
  else if (event.key === "Enter" && !(event.shiftKey && question.submit)) finish(position);
  else if (event.key === "ArrowDown" && choices.length) point(position + 1);
  else if (event.key === "ArrowUp" && choices.length) point(position - 1);
  else return;
  event.preventDefault();
});
input.addEventListener("input", refresh);
list.addEventListener("click", (event) => finish([...list.children].indexOf(event.target.closest("li"))));
one("#confirm").addEventListener("click", () => finish(position));
one("#cancel").addEventListener("click", dismiss);
