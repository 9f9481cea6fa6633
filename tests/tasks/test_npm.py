import pytest

SCRIPTS = {"lint:js": "js", "lint:css": "css", "lint:js:fix": "fix", "ship": "deploy"}


@pytest.mark.parametrize(
    ("script", "triggered"),
    [
        ("npm run ship", []),
        ("run-s lint:* ship", ["js", "css", "deploy"]),
        ("npx npm-run-all -p 'lint:**' && echo ship", ["js", "css", "fix"]),
        ("run-p lint:{js,css}", ["js", "css", "fix"]),
        ('run-s "lint:js -- --write"', ["npm run lint:js -- --write", "js"]),
        ('concurrently -n a,b "npm:lint:j*" "pnpm:ship"', ["js", "fix", "deploy"]),
        ("concurrently -k 'git push' vercel", ["git push", "vercel"]),
        ("run-s test", []),
    ],
)
def test_references(texts, script, triggered):
    files = {"package.json": {"scripts": {"test": script, **SCRIPTS}}}
    assert texts("package.json", "test", files) == [script, *triggered]


def test_hooks_run_with_their_script(texts):
    scripts = {"test": "run-s a", "pretest": "deploy", "posttest": "z", "a": "a", "prea": "push"}
    found = texts("package.json", "test", {"package.json": {"scripts": scripts}})
    assert set(found) == set(scripts.values())


def test_wireit(texts):
    wireit = {"test": {"command": "jest", "dependencies": ["a", "../b:c"]}, "a": {"command": "x"}}
    files = {"package.json": {"scripts": {"test": "wireit"}, "wireit": wireit}}
    assert texts("package.json", "test", files) == ["wireit", "jest", "x", "cd ../b && npm run c"]


@pytest.mark.parametrize(
    ("yaml", "workspaces"),
    [
        (None, ["apps/*", "libs/**"]),
        (None, {"packages": ["./apps/{api,web}/", "libs/*/*"]}),
        ("packages:\n  # all\n  - 'apps/*'\n\n  - libs/**\ncatalog:\n  - other\n", None),
        ("packages:\n- apps/*\n- libs/**\n", None),
        ('packages: ["apps/*", libs/**]\n', None),
    ],
)
@pytest.mark.parametrize(
    ("packages", "expected"),
    [
        ("*", "api web ui"),
        ("@shop/web", "web"),
        ("web ui", "web ui"),
        ("./apps/api", "api"),
        ("apps", "api web"),
        ("@shop/w*", "web"),
        ("web...", "root api web ui"),
        ("[main]", "root api web ui"),
        ("!web", "root api web ui"),
        ("unheard-of", "root api web ui"),
    ],
)
def test_workspace_selectors(texts, yaml, workspaces, packages, expected):
    files = {"package.json": {"scripts": {"test": "root"}, "workspaces": workspaces}}
    for folder in ("apps/api", "apps/web", "libs/kit/ui", "libs/node_modules/dep", "other"):
        name = folder.rpartition("/")[2]
        files[f"{folder}/package.json"] = {"name": f"@shop/{name}", "scripts": {"test": name}}
    if yaml:
        files["pnpm-workspace.yaml"] = yaml
    found = texts("package.json", "test", files, "apps/web", tuple(packages.split()))
    assert found == expected.split()
