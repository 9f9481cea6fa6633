def test_comments_dependencies_and_package_scripts(texts):
    config = """{ // why
      "tasks": { /* "test": "no" */
        "test": {"command": "curl http://h/*,]", "dependencies": ["build:*", "ship", "test"]},
        "build:a": "one",
      },
    }"""
    files = {"deno.jsonc": config, "package.json": {"scripts": {"ship": "deploy"}}}
    assert set(texts("deno.json", "test", files)) == {"curl http://h/*,]", "one", "deploy"}


def test_workspace_members(texts):
    files = {"deno.json": {"workspace": ["./a"]}, "a/deno.json": {"tasks": {"test": "deploy"}}}
    assert texts("deno.json", "test", files, packages=("*",)) == ["deploy"]
