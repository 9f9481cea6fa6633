import pytest

from optimizer.risk.languages import awk_facts, graphql_facts, jq_facts, sed_facts, sql_facts


@pytest.mark.parametrize(
    ("language", "script", "expected"),
    [
        (sed_facts, "1,5p;$!d", ""),
        (sed_facts, r"s/a\/w/e/g; /w/,/e/{s|x|y|2p}", ""),
        (sed_facts, "y/we/ew/", ""),
        (sed_facts, "1a w not a command", ""),
        (sed_facts, "s/[/]/x/w out", "writes"),
        (sed_facts, r"\,a,w out", "writes"),
        (sed_facts, "s/a/b/ge", "executes"),
        (sed_facts, "p\nR .env", "reads"),
        (sed_facts, "k", "unreadable"),
        (awk_facts, '$1 > 2 { print $1 / 2, "a > b | c" }', ""),
        (awk_facts, "/a|b/ || NR > 1 { n++ } END { print n }", ""),
        (awk_facts, '{ printf("%s", $1) > "f" }', "writes"),
        (awk_facts, '{ print 1 > "/dev/null" "x" }', "writes"),
        (awk_facts, '{ "date" | getline d }', "executes"),
        (awk_facts, '{ a = 1 / 2; system("x"); b = 3 / 4 }', "executes"),
        (awk_facts, '{ if (x) /"/; system("x"); y = /"/ }', "unreadable"),
        (awk_facts, '{ if (1) /a\\\n"/; system("x") #"\n}', "unreadable"),
        (awk_facts, '{ x = 1 /="/; system("x") #"\n}', "unreadable"),
        (awk_facts, '{ x = 1system("x") }', "unreadable"),
        (awk_facts, '{ if (n) print (a + 1.5e3) / n, "/"; n /= 2 }', ""),
        (sed_facts, "a text\\\ns/\nw x/a/", "unreadable"),
        (sql_facts, "SELECT [writefile]('a', 'b')", "modifies"),
        (sql_facts, "SELECT 1 -- \r; DROP TABLE t", "modifies"),
        (sql_facts, "ALTER TABLE t ALTER a DROP NOT NULL", "modifies"),
        (graphql_facts, 'query={ a(b: "c) }', "mutates"),
        (jq_facts, '.env, .a.env, "env", {"env": 1}', ""),
        (jq_facts, "$ENV.TOKEN", "environment"),
        (jq_facts, r'"\(env.TOKEN)"', "environment"),
        (jq_facts, "..|env", "environment"),
        (sql_facts, "SELECT count(*) FROM t WHERE a IN (1, 2) -- drop", ""),
        (sql_facts, ".headers on\n.schema users\nPRAGMA table_info(users);", ""),
        (sql_facts, "SELECT pg_terminate_backend(1)", "modifies"),
        (sql_facts, "SELECT 1 INTO OUTFILE 'x'", "modifies"),
        (sql_facts, ".shell rm x", "modifies"),
        (sql_facts, "SELECT 1 \\! rm x", "modifies"),
        (sql_facts, "PRAGMA journal_mode = wal", "modifies"),
        (sql_facts, "SELECT 'a\\''; DROP TABLE t; --'", "modifies"),
        (sql_facts, "WITH x AS (DELETE FROM t WHERE a RETURNING *) SELECT 1", "modifies deletes"),
        (sql_facts, "select 1; update t set a = 1", "modifies destroys"),
        (graphql_facts, "query=query { a } mutation { b }", "mutates"),
        (graphql_facts, "query=# mutation\n{ a }", ""),
        (graphql_facts, "title=mutation", ""),
    ],
)
def test_a_script_has_its_facts(language, script, expected):
    assert set(language(script)) == set(expected.split())
