// One function for each kind of part. Text from users, documents and models reaches the page only as text nodes.

export function make(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const faint = (...text) => make("p", { className: "faint" }, ...text);

// The second half of a double click must not answer whatever has taken the button's place.
const once = (handle) => (event) => void (event.detail < 2 && handle());

function note({ text, tone }) {
  return make("p", { className: `note ${tone}`, role: tone === "error" ? "alert" : "note" }, text);
}

function answer({ text, claims, citations, refused, facts, footer }) {
  const quotes = citations.map(citation);
  const chips = (claim) =>
    claim.citations.map((number) => {
      const quote = quotes[number - 1];
      const onclick = () => {
        quote.open = true;
        quote.querySelector(".passage mark").scrollIntoView({ block: "nearest" });
      };
      return make("button", { className: "number", ariaLabel: `Open quote ${number}`, onclick }, `${number}`);
    });
  const same = claims.find((claim) => claim.text === text);
  const others = claims.filter((claim) => claim !== same).map((claim) => make("li", {}, claim.text, ...chips(claim)));
  return make(
    "section",
    { className: "answer" },
    make("p", { className: "verdict" }, make("span", {}, text), ...(same ? chips(same) : [])),
    others.length && make("ul", { className: "claims" }, ...others),
    quotes.length && make("div", { className: "quotes" }, ...quotes),
    facts.length && subgraph(facts),
    refused.length &&
      make("details", {}, make("summary", {}, `${counted(refused.length, "claim")} failed the check`), ...refused.map((line) => faint(line))),
    faint([claims.length && !facts.length && "The graph has no facts from these quotes to draw", footer].filter(Boolean).join(" · ")),
  );
}

function citation({ document, place, before, quote, after, origin }, index) {
  const summary = make(
    "summary",
    {},
    make("span", { className: "number" }, `${index + 1}`),
    make("span", { className: "place" }, make("b", {}, document), place && `, ${place}`),
    make("q", {}, quote),
  );
  const passage = make("blockquote", { className: "passage" }, before, make("mark", {}, quote), after);
  return make("details", { className: "citation" }, summary, passage, faint(origin));
}

function subgraph(facts) {
  const address = new URL(`../subgraph?${facts.map((id) => `fact=${id}`).join("&")}`, import.meta.url).href;
  const frame = make("iframe", { src: address, title: "The answer's subgraph", loading: "lazy" });
  // The drawing zooms on the wheel, so it takes the pointer only once that has moved there on purpose.
  const onmousemove = () => holder.classList.add("live");
  const onmouseleave = () => holder.classList.remove("live");
  const holder = make("div", { className: "drawing", onmousemove, onmouseleave }, frame);
  const link = make("a", { href: address, target: "_blank", rel: "noreferrer" }, "Open in a tab");
  const summary = make("summary", {}, `Subgraph of ${counted(facts.length, "fact")}`, link);
  return make("details", { className: "subgraph", open: true }, summary, holder);
}

function choice({ id, question, options, isOpen, picked, reason, text, origin }, call) {
  if (!isOpen) return make("p", { className: "choice faint" }, question, " ", make("b", {}, options[picked]?.label ?? "Not answered"));
  const buttons = options.map(({ label, detail }, index) =>
    make("button", { onclick: once(() => call("pick", { choice: id, index })) }, make("b", {}, label), detail && make("span", {}, detail)),
  );
  return make(
    "section",
    { className: "choice open" },
    make("h3", {}, question),
    reason && faint(reason),
    text && make("blockquote", { className: "passage", tabIndex: 0 }, text),
    origin && faint(origin),
    make("div", { className: options.some((option) => option.detail) ? "options stacked" : "options" }, ...buttons),
  );
}

function gaps({ gaps }) {
  const title = gaps.length ? `${counted(gaps.length, "gap")} found` : "No gaps found";
  const meaning = gaps.length ? "Questions on this topic that the graph could not answer:" : "The graph answers the questions that the model proposed on this topic.";
  const lines = gaps.map(({ question, state }) => make("li", {}, question, " ", make("span", { className: "tag" }, state)));
  return make("section", { className: "gaps" }, make("h3", {}, title), faint(meaning), lines.length && make("ul", {}, ...lines));
}

function source({ key, name, note }, call) {
  const state = faint(note);
  const onblur = () => (button.textContent = "Remove");
  const onclick = async () => {
    if (button.textContent === "Remove") return void (button.textContent = "Remove with its facts?");
    button.disabled = true;
    const outcome = await call("remove", { key }).catch(() => null);
    const error = outcome ? outcome.error : "It could not be removed. Check that the chat is still running.";
    state.textContent = error ?? "Removed from the graph.";
    button.disabled = false;
    row.classList.toggle("removed", !error);
  };
  const button = make("button", { onclick: once(onclick), onblur }, "Remove");
  const row = make("div", { className: "source" }, make("div", {}, make("b", {}, name), state), button);
  return row;
}

function welcome({ isEmpty, sizes, graph, model, uploadLimit, added, unlisted }, call) {
  const attach = () => document.getElementById("upload-button").click();
  const start = isEmpty
    ? [
        make("h2", {}, "This graph is empty"),
        make("p", {}, "Attach a document and send it. Then ask about it: each answer shows its quotes and their pages."),
        make("div", { className: "options" }, make("button", { onclick: attach }, make("b", {}, "Attach a document"))),
        faint(`PDF, Word, Excel, HTML, XML, Markdown, CSV, JSON or text, up to ${uploadLimit}. For a whole folder, run `, make("code", {}, "structsense-cli graph build FOLDER"), "."),
      ]
    : [make("h2", {}, "Ask the graph"), make("p", {}, `${sizes}. Each answer shows its quotes and their pages. Attach a document to add it.`)];
  const rows = make("div", { className: "sources" }, ...added.map((one) => source(one, call)));
  const more = unlisted && faint(`And ${unlisted} older ones, which `, make("code", {}, "structsense-cli graph sources"), " lists.");
  const listing = make("details", {}, make("summary", {}, `Uploads and outside pages (${added.length + unlisted})`), rows, more);
  return make("section", { className: "welcome" }, ...start, added.length && listing, faint(`Model ${model} · graph ${graph}`));
}

export const PARTS = { note, answer, choice, gaps, source, welcome };
