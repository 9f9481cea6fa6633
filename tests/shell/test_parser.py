import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer.errors import ShellSyntaxError
from optimizer.shell import parse, walk
from optimizer.shell.parser import MAX_LENGTH
from optimizer.shell.syntax import words_of
from optimizer.shell.words import MAX_DEPTH
from tests.benchmarks.fuzz_shell import GRAMMAR, NOISE
from tests.shell.dark_corners import DARK_CORNERS
from tests.shell.shapes import NESTING, REPEATING, nested, repeated


@pytest.mark.parametrize("text", ["", " \n\t", "# m", "\\\n"])
def test_text_without_commands(text):
    assert parse(text) == ()


def test_commands_with_one_text_are_two_nodes():
    nodes = list(walk(parse("ls | ls && ls && ls")))
    assert len({id(node) for node in nodes}) == 4


def test_endings():
    script = parse("a && b ||\n c; d & e\nf")
    assert [pipeline.ending for pipeline in script] == ["&&", "||", ";", "&", "\n", ""]


def test_keywords_count_only_in_front_of_a_pipeline():
    (pipeline,) = parse("! time -p a if |& time b |\n c")
    assert pipeline.keywords == ("!", "time", "-p")
    assert [stage.text for stage in pipeline.stages] == ["a if", "time b", "c"]


@pytest.mark.parametrize(
    ("text", "kind", "name", "words", "bodies"),
    [
        ("(a; b)", "subshell", "", "", ["a b"]),
        ("{ a; }", "group", "", "", ["a"]),
        ("if a; then b; elif c; then d; else e; fi", "if", "", "", list("abcde")),
        ("while a; do b; done", "while", "", "", ["a", "b"]),
        ("until a\ndo b\ndone", "until", "", "", ["a", "b"]),
        ("for v in x do; do a; done", "for", "v", "x do", ["a"]),
        ("select v in x; do a; done", "select", "v", "x", ["a"]),
        ("for ((;;)); do a; done", "counting", "", "((;;))", ["a"]),
        ("case x in y|z) a;& (*) ;; esac", "case", "", "x y z *", ["a", ""]),
        ("f () { a; }", "function", "f", "", ["{ a; }"]),
        ("function f { a; }", "function", "f", "", ["{ a; }"]),
        ("function f() (a)", "function", "f", "", ["(a)"]),
        ("coproc a", "coproc", "", "", ["a"]),
        ("[[ ! ( x < y ) && z =~ (p|q) ]]", "test", "", "! x y z =~ p q", []),
        ("[[ ${v[$i]} -eq 1 ]]", "test", "", "${v[$i]} -eq 1", []),
        ("((v++))", "arithmetic", "", "((v++))", []),
    ],
)
def test_blocks(text, kind, name, words, bodies):
    block = parse(text)[0].stages[0]
    assert (block.text, block.kind, block.name) == (text, kind, name)
    assert [word.text for word in block.words] == words.split()
    assert [" ".join(each.stages[0].text for each in body) for body in block.bodies] == bodies


def test_a_block_keeps_its_redirects_and_their_commands():
    block, *inner = walk(parse("{ a; } >$(b) 2>&1"))
    assert [redirect.operator for redirect in block.redirects] == [">", ">&"]
    assert [node.text for node in inner] == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m 'a", "a single quote is not closed (line 1)"),
        ('m\nm "a', "a double quote is not closed (line 2)"),
        ("m `a", "a backtick is not closed (line 1)"),
        ("m $(a", "a closing ')' is missing (line 1)"),
        ("m ${a:-", "a closing '}' is missing (line 1)"),
        ("m ${ a; }", "'${' is not followed by a name (line 1)"),
        ("m ${$(a)}", "'${' is not followed by a name (line 1)"),
        ("m $'\\ud800'", "the escape \\ud800 is not supported (line 1)"),
        ("m &&", "a command is missing after '&&' (line 1)"),
        ("m >", "'>' needs a target (line 1)"),
        ("m > 2>o", "'>' needs a target (line 1)"),
        ("m <<e\na\n", "a heredoc is not closed (line 3)"),
        ("if a; then b", "'fi' is missing (line 1)"),
        ("m\n\ndone", "unexpected 'done' (line 3)"),
        ("m(a b)", "unexpected '(' (line 1)"),
        ("for ((a)); do m; done", "'for ((' needs three expressions (line 1)"),
        ("m\0", "holds a NUL character"),
    ],
)
def test_a_refusal_names_its_cause(text, message):
    with pytest.raises(ShellSyntaxError) as refusal:
        parse(text)
    assert str(refusal.value) == message


@pytest.mark.parametrize("text", DARK_CORNERS)
def test_dark_corners_are_refused(text):
    with pytest.raises(ShellSyntaxError):
        parse(text)


def test_the_length_limit():
    assert len(parse("m" * MAX_LENGTH)) == 1
    with pytest.raises(ShellSyntaxError, match="longer than"):
        parse("m" * (MAX_LENGTH + 1))


@pytest.mark.parametrize("shape", NESTING)
def test_the_depth_limit(shape):
    assert list(walk(parse(nested(shape, MAX_DEPTH // 2 - 1))))
    with pytest.raises(ShellSyntaxError, match="nested more than"):
        parse(nested(shape, 5000))


@pytest.mark.parametrize("shape", REPEATING)
def test_repetition_is_not_nesting(shape):
    assert parse(repeated(shape, 5000) + "\nlast")[-1].stages[0].words[-1].text == "last"


PIECES = [*NOISE, *(form for forms in GRAMMAR.values() for form in forms)]


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_has_true_offsets(text):
    with contextlib.suppress(ShellSyntaxError):
        for node in walk(parse(text)):
            for word in words_of(node):
                if not word.raw.endswith(")") or "=(" not in word.raw:  # Not a declared array.
                    assert all(word.text.startswith(e.raw, e.offset) for e in word.expansions)
