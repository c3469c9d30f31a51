"""The same text gives the same rows on both stores."""

import re

import pytest
from graph_stores import STORES, empty_place
from sample_graph import AWKWARD, sample_graph

from structsense.errors import ConfigError
from structsense.graph.cypher.query import DESCRIPTION, CypherError, Limits, run_cypher

PATIENT = Limits(seconds=300)
ADA = "MATCH (a:Entity {name: 'Ada Lovelace'})"


@pytest.fixture(scope="module", params=STORES)
def graph(request, tmp_path_factory):
    with empty_place(request.param, tmp_path_factory.mktemp("query")) as where, sample_graph(where) as graph:
        yield graph


def rows(graph, query, **parameters):
    return run_cypher(graph, query, parameters, PATIENT).rows


def values(graph, query, **parameters):
    return [row.values for row in rows(graph, query, **parameters)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            f"{ADA}-[f:FACT]->(b), (d:Document) WHERE d.id = f.source RETURN b.name, f.page, d.title ORDER BY f.page",
            [["London", 3, "Lives"], ["London", 4, "Lives"]],
        ),
        (
            "MATCH (d:Document)<-[:PART_OF]-(p:Passage)-[m:MENTIONS]->(e) RETURN d.kind, p.page, m.end, e.aliases",
            [["document", 3, 12, ["Ada", "Countess of Lovelace"]]],
        ),
        (  # one relationship is never both steps
            "MATCH (a {name: 'Charles Babbage'})-[:FACT]->()<-[:FACT]-(b) RETURN DISTINCT b.name",
            [["Ada Lovelace"]],
        ),
        (
            f"{ADA}-[:FACT*2..3]-(b) RETURN b.name AS name, count(*) AS n ORDER BY name DESC SKIP 0 LIMIT 9",
            [["Charles Babbage", 2], ["Analytical Engine", 2], ["Ada Lovelace", 2]],
        ),
        (
            f"{ADA}, (b:Entity {{type: 'machine'}}) MATCH p = shortestPath((a)-[:FACT*]-(b)) "
            "RETURN length(p), [n IN nodes(p) WHERE n.type <> 'city' | n.id], "
            "all(r IN relationships(p) WHERE r.page > 2)",
            [[3, [10, 12, 13], True]],
        ),
        (
            "MATCH (e:Entity) WHERE NOT (e)<-[:FACT]-() AND EXISTS { (e)-[f:FACT]->() WHERE f.page = 4 } "
            "RETURN e.id, COUNT { MATCH (e)-[:FACT]->() } ORDER BY e.id",
            [[10, 2], [12, 2]],
        ),
        (
            "MATCH (e:Entity {type: 'person'}) OPTIONAL MATCH (e)-[:FACT {relation: 'designed'}]->(m) "
            "WITH e, m WHERE e.name =~ '(?i).*a.*' RETURN e.id, coalesce(m.name, '-'), e.aliases[0] ORDER BY e.id",
            [[10, "-", "Ada"], [12, "Analytical Engine", None]],
        ),
        (
            "UNWIND [1, 10] AS id OPTIONAL MATCH (e:Entity {id: id}) WITH id, e ORDER BY id "
            "RETURN substring(e.name, 4), e.aliases[..1], e.aliases[-2], toInteger(e.id)",
            [[None] * 4, ["Lovelace", ["Ada"], "Ada", 10]],
        ),
        ("MATCH (e:Entity) WITH collect(e) AS found RETURN size(found[1..3])", [[2]]),
        ("MATCH (e:Entity) WITH e ORDER BY e.id DESC RETURN collect(e.id)", [[[15, 14, 13, 12, 11, 10]]]),
        (
            "MATCH (e:Entity) WITH e ORDER BY e.id DESC LIMIT 2 RETURN sum(e.id), head(collect(e)).id",
            [[29, 15]],
        ),
        ("MATCH ()-[f:FACT]->() RETURN sum(f.page), avg(f.page), count(DISTINCT f.relation)", [[14, 3.5, 3]]),
        (
            "MATCH (n) RETURN count(n) AS n UNION ALL MATCH ()-[r]->() WHERE r.id = 0 RETURN count(r) AS n",
            [[8], [0]],
        ),
        ("MATCH ()-[r]->() WHERE r.id = 0 RETURN sum(r.id)", [[0]]),
        (
            "WITH [1, 2, 3] AS l RETURN l[0], l[-1], l[7], l[1..], l[..-1], head(l), last(l), substring('abcd', 1, 2), "
            "substring('abcd', 2), split('a b', ' '), toString(1), toInteger(2.7), toFloat('1.5'), round(2.6), 1 != 2",
            [[1, 3, None, [2, 3], [1, 2], 1, 3, "bc", "cd", ["a", "b"], "1", 2, 1.5, 3.0, True]],
        ),
        (
            "/* CREATE (n) */ WITH {set: 'DELETE n; //', create: 2} AS load, 1 AS `x`` y` // ; DROP\n"
            'RETURN load.set, load.create, CASE `x`` y` WHEN 1 THEN "\\u0027\\uD83E\\uDDE0" END;',
            [["DELETE n; //", 2, "'🧠"]],
        ),
    ],
)
def test_both_stores_give_the_same_rows(graph, query, expected):
    found = values(graph, query)
    if "ORDER BY" not in query.rpartition("RETURN")[2]:  # the engine is then free to choose the order
        found, expected = sorted(found, key=repr), sorted(expected, key=repr)
    assert found == expected


def test_the_examples_for_a_prompt_find_facts(graph):
    examples = re.findall("^MATCH .*", DESCRIPTION, re.M)
    assert [sorted(fact.id for row in rows(graph, query) for fact in row.facts) for query in examples] == [
        [20, 23],
        [20, 21, 23],
    ]


def test_text_stays_text(graph):
    literal = AWKWARD.replace("\\", "\\\\").replace("'", "\\'")
    query = f"MATCH ()-[f:FACT {{quote: $quote}}]->(b {{name: '{literal}'}})"
    query += " WHERE b.id IN $ids RETURN f.relation, b.type"
    assert values(graph, query, quote=AWKWARD, ids=[15], unused=None) == [[AWKWARD, ""]]


def test_columns_are_named_as_written_and_whole_nodes_are_maps(graph):
    query = "MATCH p = (a)-[f:FACT {id: 22}]->(b) RETURN *, toUpper( a.type ), 1 AS `the one`"
    found = run_cypher(graph, query, limits=PATIENT)
    assert found.columns == ["a", "b", "f", "p", "toUpper( a.type )", "the one"]
    a, b, f, path, *rest = found.rows[0].values
    known = {"label": "Entity", "id": 13, "name": "Analytical Engine", "type": "machine", "aliases": []}
    assert b == known | {"concept": None, "concept_label": None}
    assert (f["label"], f["quote"], f["page"]) == ("FACT", "He designed the Analytical Engine.", 4)
    assert (path, rest) == ({"nodes": [a, b], "relationships": [f]}, ["PERSON", 1])


@pytest.mark.parametrize(
    ("query", "cited"),
    [
        (f"{ADA}-->(b) RETURN DISTINCT b.name", [{20}]),
        ("MATCH (a)-[:FACT]->(:Entity {name: 'London'}) RETURN collect(a.name)", [{20, 21, 23}]),
        (
            "MATCH (a)-[:FACT {relation: 'designed'}]->() WITH a MATCH (a)-->(c {type: 'city'}) RETURN c.name",
            [{21, 22}],
        ),
        ("MATCH (:Entity {id: 13})-[r:FACT*2]-() RETURN r", [{21, 22}]),
        ("MATCH p = (:Entity {id: 13})-[:FACT*2]-(b) RETURN b.name", [{21, 22}]),
        ("MATCH (p:Passage) RETURN p.title", [{2}]),
        ("MATCH ()-[f:FACT]->() RETURN count(f) * 4", [set()]),
    ],
)
def test_a_row_comes_with_the_facts_that_made_it(graph, query, cited):
    assert [{found.id for found in row.facts + row.passages} for row in rows(graph, query)] == cited


@pytest.mark.parametrize(("limit", "truncated"), [(2, True), (6, False)])
def test_rows_are_limited(graph, limit, truncated):
    found = run_cypher(graph, "MATCH (e:Entity) RETURN e.id ORDER BY e.id", limits=Limits(300, limit))
    assert ([row.values[0] for row in found.rows], found.truncated) == (
        list(range(10, 10 + limit)),
        truncated,
    )


def test_an_endless_query_is_stopped(graph):
    loops = " ".join(f"UNWIND range(1, 10000) AS {name}" for name in "abcd")
    with pytest.raises(CypherError, match="stopped after 1 seconds"):
        run_cypher(graph, f"{loops} WITH a + b + c + d AS n WHERE n < 0 RETURN count(*)", limits=Limits(1))


def test_a_query_that_eats_memory_is_stopped(graph):
    query = "UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b RETURN size(collect(toString(a * 30000 + b)))"
    with pytest.raises(CypherError, match=r"lack of memory \(the limit is 100 MB"):
        run_cypher(graph, query, limits=Limits(300, megabytes=100))


def test_an_engine_s_error_is_one_line(graph):
    with pytest.raises(CypherError, match=r"^The query failed: .*zero.*$"):
        rows(graph, "RETURN 1 / 0")


def test_wrong_limits_and_parameters_are_refused(graph):
    with pytest.raises(ConfigError, match="seconds is 0"):
        Limits(seconds=0)
    with pytest.raises(CypherError, match="no JSON value"):
        rows(graph, "RETURN $a", a=object())
