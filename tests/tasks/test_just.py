import pytest


@pytest.mark.parametrize(
    ("justfile", "expected"),
    [
        ("test: a && b\n  @one\n\n  -two\na: test\n\tA\n@b:\n  B", ["one", "two", "A", "B"]),
        ("alias test := t\n# it's a note\n[group('a')]\nt: # why\n  one \\\n    x", ["one x"]),
        ('test: (run "deploy" "a:b")\nrun x *y:\n  {{x}} {{ y }}', ["deploy a:b"]),
        ("test where='prod' *rest:\n  deploy {{where}}{{rest}}", ["deploy prod"]),
        ("a := 'de' + b\nb := \"ploy\"\ntest:\n  {{a}} {{'x' / b}}", ["deploy x/ploy"]),
        ("a := if x == 'y' {\n 'one'\n} else { 'two' }\ntest:\n  {{a}}", ["one", "two"]),
        ("export A := env('A', 'deploy')\ntest:\n  {{A}}", ["deploy"]),
        ("a := `one`\nb := shell('two')\ntest c=`three`:", ["one", "two", "three"]),
        ("[linux]\ntest:\n  one\n[macos]\ntest:\n  two", ["one", "two"]),
        ("test:\n  #!/bin/sh\n  if a; then\n    b\n  fi", ["#!/bin/sh\nif a; then\n  b\nfi"]),
        ("test:\n  #!/usr/bin/env python3\n  print(1)", []),
        ("set shell := ['bash',\n '-c']\nset quiet\nimport 'more.just'\ntest: more", ["imported"]),
        ("import? 'none.just'\nmod ops\ntest: ops::ship", ["deploy"]),
    ],
)
def test_steps(texts, justfile, expected):
    others = {"more.just": "more:\n  imported\n", "ops/mod.just": "ship:\n  deploy\n"}
    assert texts("just", "test", {"justfile": justfile, **others}) == expected


def test_the_default_recipe(texts):
    assert texts("just", "", {"justfile": "a:\n  one\nb:\n  two\n"}) == ["one"]
    assert texts("just", "", {"justfile": "a:\n  one\n[default]\nb:\n  two\n"}) == ["two"]


def test_a_parent_justfile_counts_only_as_a_fallback(texts):
    assert texts("just", "a", {"justfile": "a:\n  one\n", "web/justfile": ""}, "web") is None
    assert texts("just", "a", {"web/justfile": "set fallback\n"}, "web") == ["one"]
