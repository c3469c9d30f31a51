// Draws a card, and on each update only the pieces of it that changed.
import { PARTS, counted, make } from "./parts.js";

// Chainlit's bundle reads these.
window.global = window;
window.transports = ["websocket"];
try {
  localStorage["vite-ui-theme"] ??= "system";
} catch {
  // With storage off, the page keeps Chainlit's default theme.
}

const drawn = new WeakMap();

window.drawCard = (card, { status, steps, parts, work }, callAction) => {
  const call = async (name, payload) => (await callAction({ name, payload })).response;
  const pieces = [
    [{ steps, isOpen: status === "working" }, drawSteps],
    ...parts.map((part) => [part, PARTS[part.kind]]),
    [{ status, work: work[0] }, drawStatus],
  ];
  card.dataset.status = status;
  card.toggleAttribute("data-blank", status === "done" && !steps.length && !parts.length);
  pieces.forEach(([data, draw], index) => {
    const [old, text] = [card.children[index], JSON.stringify(data)];
    if (drawn.get(old) === text) return;
    const piece = draw(data, call);
    drawn.set(piece, text);
    if (old) old.replaceWith(piece);
    else card.append(piece);
    if (piece.matches(".choice.open")) piece.scrollIntoView({ block: "nearest" });
  });
};

function drawSteps({ steps, isOpen }) {
  const lines = steps.map((step) =>
    make(
      "li",
      { className: step.hasFailed ? "failed" : "" },
      make("div", {}, make("b", {}, step.action), " ", step.input, " ", make("small", {}, `${step.seconds.toFixed(1)} s`)),
      step.thought && make("p", { className: "thought" }, step.thought),
      step.outcome && step.outcome !== step.input && make("p", {}, step.outcome),
    ),
  );
  const summary = make("summary", {}, counted(steps.length, "step"));
  return make("details", { className: "steps", open: isOpen, hidden: !steps.length }, summary, make("ol", {}, ...lines));
}

function drawStatus({ status, work }) {
  const bar = work?.total && make("progress", { max: work.total, value: work.done });
  const properties = { className: "status", role: "status", hidden: status !== "working" };
  return make("div", properties, make("i"), `${work?.description ?? "Working"}…`, bar);
}
