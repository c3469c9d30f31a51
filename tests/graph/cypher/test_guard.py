import re

import ladybug
import pytest
from graph_stores import empty_place, on_server
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.graph.cypher.dialects import Ladybug, Neo4j
from structsense.graph.cypher.guard import check
from structsense.graph.cypher.tokens import CypherError

DIALECTS = [Ladybug(), Neo4j()]
FORBIDDEN = """CREATE MERGE SET DELETE DETACH REMOVE FOREACH INSERT DROP ALTER CALL YIELD LOAD COPY EXPORT IMPORT
INSTALL ATTACH USE SHOW TERMINATE BEGIN COMMIT CHECKPOINT EXPLAIN PROFILE CYPHER USING""".split()  # noqa: SIM905
QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|`[^`\\]*`", re.S)
TRICKY = st.lists(st.sampled_from([*"'\"`\\;/*\n\r uβ🧠$", "u0027", "u005c", "//", "*/", "CREATE"])).map(
    "".join
)


@pytest.mark.parametrize("dialect", DIALECTS, ids=["ladybug", "neo4j"])
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("CREATE (:Entity {id: 1})", "at `CREATE` (character 1). A query can only read"),
        ("MATCH (n) sEt n.name = 'x' RETURN n", "at `sEt`"),
        ("MATCH (n) WITH * DETACH DELETE n", "at `DETACH`"),
        ("MATCH (n) RETURN n UNION MERGE (n:Entity) RETURN n", "at `MERGE`"),
        ("MATCH (n) WHERE EXISTS { MATCH (n) REMOVE n.name } RETURN n", "at `REMOVE`"),
        ("LOAD FROM 'notes.csv' RETURN *", "at `LOAD`"),
        ("WITH 1 AS a LOAD CSV FROM 'file:///notes.csv' AS l RETURN l", "at `LOAD`"),
        ("COPY (MATCH (n) RETURN n.id) TO 'out.csv'", "at `COPY`"),
        ("EXPORT DATABASE 'out'", "at `EXPORT`"),
        ("INSTALL json", "at `INSTALL`"),
        ("USE system SHOW USERS", "at `USE`"),
        ("MATCH (n) CALL db.labels() YIELD label RETURN label", "at `CALL`"),
        ("RETURN 1; RETURN 2", "one statement at a time"),
        ("RETURN 1 // note\r; RETURN 2", "one statement at a time"),
        ("RETURN 1 /* /* */ CREATE (n) /* */", "at `CREATE`"),
        ("RETURN '\\\\' CREATE (n) //'", "at `CREATE`"),
        ("MATCH (n) \\u0053ET n.a = 1", "cannot stand here"),
        ("MATCH (`a\\u0060) DELETE (a`) RETURN 1", "backslash"),
        ("RETURN apoc.text.join([], '')", "function is not allowed"),
        ("RETURN my.toLower('A')", "function is not allowed"),
        ("RETURN `nextval`('s')", "function is not allowed"),
        ("MATCH ()-[r]->() RETURN type(r)", "its property `relation`"),
        ("MATCH (n:Person) RETURN n", "write (:Entity {type: 'person'})"),
        ("MATCH ()-[:BORN_IN]->(n) RETURN n", "write [:FACT {relation: 'born in'}]"),
        ("MATCH (n {name: London}) RETURN n", "Text needs quotes"),
        ("RETURN $missing", "No such parameter"),
        ("RETURN 1 AS a, 2 AS a", "Two columns"),
        ("RETURN 1 AS a UNION RETURN 2 AS b", "same names"),
        ("RETURN left('a')", "takes 2 arguments"),
        ("RETURN 'open", "never closed"),
        ("RETURN '\\uD83E'", "surrogate"),
        ("MATCH (n)", "at its end"),
        ("", "needs a RETURN"),
        ("MATCH ()-[*..31]-(n) RETURN n", "30 steps"),
        ("RETURN 'a' =~ '(a+)+b'", "regular expression may have"),
        ("RETURN 'a' =~ '(a' + '+)+b'", "one string"),
        ("RETURN size(range(1, 9999999999))", "directly after UNWIND"),
        ("WITH [1] AS l RETURN [a IN l | l]", "only its own variable"),
        ("RETURN [a IN [[1]] | [b IN a | b]]", "cannot hold another"),
        pytest.param(
            "WITH 'a' AS s " + "WITH s + s AS s " * 40 + "RETURN s", "too many times", id="doubling"
        ),
        pytest.param(
            "WITH ['a'] AS l " + "WITH [x IN l | x + x] AS l " * 40 + "RETURN l", "too many", id="loop"
        ),
        pytest.param(
            "WITH 'a' AS s " + "WITH s + s AS s " * 9 + "RETURN 1 ORDER BY s + s", "too many", id="order"
        ),
        pytest.param("RETURN " + "(" * 400 + "1" + ")" * 400, "nested more than", id="deep"),
        pytest.param("RETURN 1" + " + 1" * 600, "1,000 tokens", id="many"),
        pytest.param("RETURN '" + "a" * 10_000 + "'", "10,000 characters", id="long"),
    ],
)
def test_what_does_more_than_read_is_refused_with_the_reason(query, message, dialect):
    with pytest.raises(CypherError, match=re.escape(message)):
        check(query, {}, dialect, 10)


def test_what_is_written_for_the_engine_is_bounded():
    with pytest.raises(CypherError, match="too complex"):
        check("RETURN [1]" + "[0]" * 100, {}, Ladybug(), 10)


@pytest.mark.parametrize("word", FORBIDDEN)
def test_any_word_may_be_a_string_a_property_or_a_variable(word):
    checked = check(f"MATCH ({word}) WHERE {word}.{word} = '{word}' RETURN {word}", {}, Neo4j(), 10)
    assert (
        checked.text
        == f"MATCH (`{word}`:StructSense ) WHERE (`{word}`.`{word}` = '{word}') RETURN `{word}` LIMIT 10"
    )


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 30),
            st.sampled_from([*FORBIDDEN, *"'\"`;(),.\\", "//", "/*", "*/", "\n", "AS", "\\u0027"]),
            st.sampled_from(
                ["{}", "/* {} */", "// {}\n", ", '{}' AS x", ". {}", ", 1 AS `{}`", "AND {{{}: 1}}"]
            ),
        ),
        max_size=3,
    ),
    st.sampled_from(DIALECTS),
)
def test_whatever_passes_holds_no_other_clause_comment_or_statement(insertions, dialect):
    words = "MATCH ( a ) - [ f ] -> ( b ) WHERE a . name = 'x' WITH a , f RETURN a . id , f . quote".split()  # noqa: SIM905
    for place, word, form in insertions:
        words.insert(place, form.format(word))
    try:
        text = check(" ".join(words), {}, dialect, 10).text
    except CypherError:
        return
    bare = QUOTED.sub("_", text)
    assert not re.search(r"""['"`;\\]|//|/\*""", bare)
    assert set(re.findall(r"\w+", bare.upper())).isdisjoint(FORBIDDEN)


def check_that_text_survives(dialect, run):
    @settings(derandomize=True, max_examples=60, deadline=None)
    @given(TRICKY, st.booleans())
    def survives(text, as_codes):
        escapes = {c: f"\\u{ord(c):04x}" if as_codes else f"\\{c}" for c in '\\"'}
        name = "`n" + re.sub(r"[\\\r\n]", "", text).replace("`", "``") + "`"
        query = f'WITH "{text.translate(str.maketrans(escapes))}" AS {name} RETURN {name}, 1'
        assert run(check(query, {}, dialect, 10).text) == [[text, 1]]

    survives()


def test_ladybug_reads_strings_and_names_as_the_guard_does():
    with ladybug.Database(buffer_pool_size=64 << 20) as database, ladybug.Connection(database) as connection:
        check_that_text_survives(Ladybug(), lambda text: connection.execute(text).get_all())


@pytest.mark.neo4j
def test_neo4j_reads_strings_and_names_as_the_guard_does(tmp_path):
    with empty_place("neo4j", tmp_path):
        check_that_text_survives(Neo4j(), on_server)
