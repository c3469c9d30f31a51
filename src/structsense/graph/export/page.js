// Names and quotes reach the page only as text nodes and as text on the canvas.
const COLOURS = ["#4c8be0", "#f08c2e", "#43a865", "#d9534f", "#9a6fd0", "#2fb5b5", "#d870b0", "#c4a921", "#96684a"];
const OTHER = "#98a1b0";
const LABEL_LENGTH = 32, LABELLED_EDGES = 80, LAYOUT_STEPS = 200;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = new Map(data.nodes.map((node) => [node.id, { ...node, edges: [] }]));
data.edges.forEach((edge, number) => new Set([edge.head, edge.tail]).forEach((end) => nodes.get(end).edges.push(number)));

function make(name, ...children) {
  const element = document.createElement(name);
  element.append(...children);
  return element;
}
const shortened = (text) => ([...text].length > LABEL_LENGTH ? [...text].slice(0, LABEL_LENGTH - 1).join("") + "…" : text);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const themed = (name) => getComputedStyle(document.body).getPropertyValue(name).trim();

function drawLegend() {
  const counts = new Map();
  for (const node of nodes.values()) counts.set(node.type, (counts.get(node.type) ?? 0) + 1);
  const ranked = [...counts].sort((one, other) => other[1] - one[1]);
  const rest = ranked.splice(COLOURS.length);
  const colours = new Map(ranked.map(([type], rank) => [type, COLOURS[rank]]));
  if (rest.length) ranked.push([counted(rest.length, "other type", "other types"), rest.reduce((sum, [, count]) => sum + count, 0)]);
  ranked.forEach(([type, count], rank) => {
    const dot = make("i");
    dot.style.background = COLOURS[rank] ?? OTHER;
    byId("legend").append(make("span", dot, shortened(type), " ", make("small", count)));
  });
  return colours;
}

function drawNetwork(colours) {
  const [ink, paper, link] = ["--ink", "--paper", "--link"].map(themed);
  const isSmall = data.edges.length <= LABELLED_EDGES;
  const pairs = new Map();
  const dots = [...nodes.values()].map((node) => {
    const background = colours.get(node.type) ?? OTHER;
    const chosen = { background, border: ink };
    return {
      id: node.id,
      label: shortened(node.name),
      title: make("span", `${node.name} (${node.type})`),
      size: 7 + 3 * Math.sqrt(node.edges.length),
      borderWidth: node.isCentre ? 3 : 1,
      color: { background, border: node.isCentre ? ink : paper, highlight: chosen, hover: chosen },
    };
  });
  const arrows = data.edges.map((edge, id) => {
    // Edges between the same two nodes bend apart, so that each can be chosen.
    const pair = [edge.head, edge.tail].sort().join();
    const earlier = pairs.get(pair) ?? 0;
    pairs.set(pair, earlier + 1);
    return {
      id,
      from: edge.head,
      to: edge.tail,
      label: isSmall ? shortened(edge.relation) : undefined,
      title: make("span", ...sentence(edge)),
      smooth: earlier ? { type: "curvedCW", roundness: Math.min(0.25 * earlier, 1) } : false,
    };
  });
  const drawn = new vis.Network(byId("drawing"), { nodes: dots, edges: arrows }, {
    nodes: { shape: "dot", font: { color: ink, size: 15, strokeWidth: 3, strokeColor: paper } },
    edges: {
      arrows: { to: { enabled: true, scaleFactor: 0.6 } },
      color: { color: OTHER, highlight: link, hover: link },
      font: { color: themed("--faint"), size: 12, strokeWidth: 4, strokeColor: paper, align: "middle" },
    },
    layout: { randomSeed: 1, improvedLayout: isSmall },
    interaction: { hover: true, tooltipDelay: 150 },
    physics: {
      solver: "forceAtlas2Based",
      forceAtlas2Based: isSmall ? { springLength: 130, gravitationalConstant: -90 } : { springLength: 70, centralGravity: 0.02 },
      stabilization: { iterations: LAYOUT_STEPS, updateInterval: 20 },
    },
  });
  drawn.once("stabilizationIterationsDone", () => {
    drawn.setOptions({ physics: false });
    document.body.dataset.ready = "";
    showHint();
  });
  return drawn;
}

function sentence(edge) {
  return [nodes.get(edge.head).name, " ", make("em", edge.relation), " ", nodes.get(edge.tail).name];
}

function quotation({ quote, page, source }) {
  const { name, url } = data.sources[source] ?? { name: "A removed document" };
  const cited = url ? Object.assign(make("a", name), { href: url, target: "_blank", rel: "noopener noreferrer" }) : name;
  return make("figure", make("blockquote", quote), make("figcaption", cited, page === null ? "" : `, page ${page}`));
}

function showEdge(number) {
  const edge = data.edges[number];
  const more = edge.count - edge.evidence.length;
  network.selectEdges([number]);
  byId("details").replaceChildren(
    make("h2", ...sentence(edge)),
    ...edge.evidence.map(quotation),
    make("p", more ? `And ${counted(more, "more quote", "more quotes")}.` : ""),
  );
}

function showNode(id) {
  const node = nodes.get(id);
  const about = [node.type, node.concept, node.aliases.length ? `also ${node.aliases.join(", ")}` : ""];
  const facts = node.edges.map((number) => Object.assign(make("button", ...sentence(data.edges[number])), { onclick: () => showEdge(number) }));
  network.selectNodes([id]);
  byId("details").replaceChildren(make("h2", node.name), make("p", about.filter(Boolean).join(" · ")), ...facts);
}

function showHint() {
  byId("details").replaceChildren(make("p", "Choose an arrow to read its quotes, or a dot to list its facts."));
}

function centreOn(typed) {
  const wanted = typed.trim().toLowerCase();
  if (!wanted) return;
  const having = (test) => data.nodes.find((node) => [node.name, ...node.aliases].some((name) => test(name.toLowerCase())));
  const node = having((name) => name === wanted) ?? having((name) => name.includes(wanted));
  if (!node) return byId("details").replaceChildren(make("p", `No entity on this page is named “${typed}”.`));
  network.focus(node.id, { scale: 1 });
  showNode(node.id);
}

byId("counts").textContent = `${counted(nodes.size, "entity", "entities")}, ${counted(data.edges.length, "relation", "relations")}.`;
byId("details").append(make("p", nodes.size ? "Laying out…" : "There is nothing to draw."));
byId("names").append(...data.nodes.map((node) => new Option(node.name)));
const network = drawNetwork(drawLegend());
network.on("click", (click) => (click.nodes.length ? showNode(click.nodes[0]) : click.edges.length ? showEdge(click.edges[0]) : showHint()));
byId("find").onchange = (event) => centreOn(event.target.value);
byId("fit").onclick = () => network.fit();
