"""What the agent can do between two thoughts. Each tool adds to the evidence, and says what it found."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from structsense.crew.question import as_json
from structsense.documents.chunking import chunk_document
from structsense.documents.document import Document, Span
from structsense.graph.cypher.query import Limits, run_cypher
from structsense.graph.graph import Graph
from structsense.graph.model import Passage, Source, Statement
from structsense.qa.evidence import Evidence, Excerpt
from structsense.qa.naming import names_in
from structsense.qa.retrieval import Found, retrieve
from structsense.qa.settings import QASettings
from structsense.qa.terms import terms
from structsense.tools.outside import Page, Search

OUTSIDE = {"wiki_search": "wikipedia", "web_search": "web"}
"""In order of preference, each with the kind of source that its pages become."""
MAX_FACTS = 8
_PASSAGE_CHARS = 1000
_ROWS_CHARS = 1500
_RELATIONS_SHOWN = 20


class Tools:
    def __init__(
        self, graph: Graph, settings: QASettings, evidence: Evidence, searches: Mapping[str, Search]
    ) -> None:
        self._graph, self._settings, self._evidence, self.searches = graph, settings, evidence, searches
        self._unstored_ids = itertools.count(-1, -1)
        self.question = ""
        self.earlier = ""
        """The turn before, if the question cannot be understood without it. It never goes outside."""
        self.avoided: set[int] = set()
        """The passages of namesakes that the user did not mean."""
        self.pages: dict[str, Page] = {}
        """What came from outside, by address."""

    @property
    def of_the_graph(self) -> list[str]:
        settings = self._settings
        has_cypher = settings.use_graph and settings.cypher_enabled and not settings.guided
        has_cypher = has_cypher and bool(find_spec("ladybug"))  # the `graph` extra, which Neo4j needs too
        return ["search_passages", *["graph_lookup"] * settings.use_graph, *["cypher_query"] * has_cypher]

    def use(self, name: str, text: str) -> str:
        if name in OUTSIDE:
            return self._search_outside(name, text)
        own = {"search_passages": self._search, "graph_lookup": self._look_up, "cypher_query": self._query}
        return own[name](text)

    def _budget(self, query: str) -> int:
        """A search for the question itself may show the most."""
        return (self._settings.context_chars or 0) // (1 if query == self.question else 2)

    def _search(self, query: str) -> str:
        with self._graph.store.reading():
            wanted = f"{query} {self.earlier}".strip() if query == self.question else query
            found = retrieve(self._graph, wanted, self._settings, self.avoided)
            return _listed(self._evidence.add_found(found, wanted, self._budget(query)))

    def _look_up(self, name: str) -> str:
        graph = self._graph
        with graph.store.reading():
            nodes = graph.nodes_named([name]).get(name) or [
                node for found in names_in(graph, name) for node in found.nodes
            ]
            if not nodes:
                return "The graph has no entity of that name."
            ids = [node.id for node in nodes]
            edges = [edge for own in graph.edges_of(ids).values() for edge in own]
            statements = {s.id: s for e in edges for s in e.evidence[:1] if s.passage not in self.avoided}
            wanted = terms(self.question)
            best = sorted(statements.values(), key=lambda s: -len(wanted & terms(f"{s.relation} {s.quote}")))
            holders = sorted(
                (h for own in graph.passages_of(ids).values() for h in own if h.passage not in self.avoided),
                key=lambda holder: not holder.is_about,
            )
            passages = graph.passages([holder.passage for holder in holders[: self._settings.top_k]])
            found = [Found(passage) for passage in passages.values()]
            grown = self._evidence.add_found(found, f"{name} {self.question}", self._budget(name))
            return " ".join([*self._show_statements(best[:MAX_FACTS]), _listed(grown)])

    def _query(self, query: str) -> str:
        """The rows guide the model, but it can cite only the quotes and passages that they matched."""
        limits = Limits(seconds=self._settings.tool_timeout, rows=self._settings.max_rows)
        result = run_cypher(self._graph, query, limits=limits)
        if not result.rows:
            relations = Counter(self._graph.store.tally(Statement, "relation")).most_common(_RELATIONS_SHOWN)
            return f"No rows. The commonest relations are {as_json([name for name, _ in relations])}."
        with self._graph.store.reading():
            self._show_statements([f for row in result.rows for f in row.facts][: self._settings.max_rows])
            passages = {passage.id: Found(passage) for row in result.rows for passage in row.passages}
            self._evidence.add_found(list(passages.values()), self.question, self._budget(query))
        table = as_json([result.columns, *(row.values for row in result.rows)])
        is_cut = result.truncated or len(table) > _ROWS_CHARS
        return f"{table[:_ROWS_CHARS]}{' There are more rows.' * is_cut}"

    def _show_statements(self, statements: Sequence[Statement]) -> list[str]:
        graph = self._graph
        nodes = graph.nodes({end for s in statements for end in (s.head, s.tail)})
        passages = graph.passages({s.passage for s in statements})
        sources = graph.sources({s.source for s in statements})
        statements = [s for s in statements if s.passage in passages]  # another process may have removed it
        for s in statements:
            passage = passages[s.passage]
            span = Span(s.start - passage.start, s.end - passage.start)
            self._evidence.show(Excerpt(passage, sources[s.source]), span)
        return [f"{nodes[s.head].name} - {s.relation} - {nodes[s.tail].name}." for s in statements]

    def _search_outside(self, name: str, query: str) -> str:
        excerpts = []
        for page in self.searches[name].search(query, self._settings.max_pages):
            if page.url not in self.pages:
                self.pages[page.url] = page
                excerpts += self._excerpts(page, OUTSIDE[name])
        both = f"{query} {self.question}"
        excerpts.sort(key=lambda excerpt: -len(terms(both) & excerpt.terms))
        return _listed(self._evidence.add(excerpts[: self._settings.top_k], both, self._budget(query)))

    def _excerpts(self, page: Page, kind: str) -> list[Excerpt]:
        document = Document(page.text)
        source = Source(next(self._unstored_ids), page.url, kind, page.title, document.sha256)
        return [
            Excerpt(
                Passage(
                    next(self._unstored_ids),
                    source.id,
                    page.title,
                    page.text[c.start : c.end],
                    c.start,
                    c.end,
                ),
                source,
            )
            for c in chunk_document(document, _PASSAGE_CHARS)
        ]


def _listed(excerpts: Sequence[Excerpt]) -> str:
    names = dict.fromkeys(excerpt.heading or excerpt.source.key.rpartition("/")[2] for excerpt in excerpts)
    return f"Read: {'; '.join(names)}." if names else "Nothing new was found."
