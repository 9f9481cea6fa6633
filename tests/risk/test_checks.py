"""What a check is aimed at, and where it writes."""

import subprocess

import pytest

from optimizer import Catalog, classify

CATALOG = Catalog.builtin().extended(
    {
        "programs": {
            "tester": {
                "grade": "check",
                "hazards": {
                    "report": {"options": "--report", "takes": "output"},
                    "work": {"options": "--work", "takes": "empty"},
                },
            },
            "builder": {"grade": "check", "traits": "builds"},
        }
    }
)


@pytest.fixture
def grade(shop):
    subprocess.run(["git", "init", "-q"], check=True)
    for name in ("src/app.py", "build/deploy.sh"):
        (shop / name).parent.mkdir()
        (shop / name).write_text("text")
    subprocess.run(["git", "add", "-A"], check=True)
    (shop / "app.db").write_text("rows")
    (shop / "shop").write_bytes(b"\x7fELF\0")
    (shop / "shop").chmod(0o755)
    return lambda command: str(classify(command, catalog=CATALOG, cwd=shop).grade)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tester --report coverage.xml --work dist", "check"),
        ("tester --report new.json --work /tmp/run", "check"),
        ("tester --report shop", "check"),
        ("tester --report src/app.py", "destructive"),
        ("tester --report app.db", "destructive"),
        ("tester --report src/new.py", "review"),
        ("tester --report build/deploy.sh", "review"),
        ("tester --report ~/bin/shop", "risky"),
        ("tester --report .git/hooks/pre-commit", "review"),
        ("tester --work src", "destructive"),
        ("tester --work build", "risky"),
        ("tester --work outreach", "risky"),
        ("tester --work /tmp", "destructive"),
        ("tester > /tmp/out.log 2>&1", "check"),
        ("tester 2>&1 | tail -50 | tee /tmp/out.txt", "check"),
        ("tester > /tmp/conftest.py", "edit"),
        ("tester | echo code > /tmp/out.txt", "edit"),
        ("tester > src/app.py", "review"),
        ("NODE_ENV=production tester", "destructive"),
        ("NODE_ENV=production; tester", "destructive"),
        ("env NODE_ENV=production bash -c tester", "destructive"),
        ("tester --settings=shop.settings.prod", "destructive"),
        ("tester --env staging", "review"),
        ("tester --base-url https://shop.example.com", "review"),
        ("tester --db-host db.example.com", "review"),
        ("tester --env-file=.env", "review"),
        ("tester --base-url http://localhost:3000 --env-file=.env.test", "check"),
        ("tester -k production tests/test_production.py src/products", "check"),
        ("NODE_ENV=production builder --mode production", "check"),
        ("builder .env", "review"),
        ("source .venv/bin/activate && tester", "check"),
    ],
)
def test_a_check_is_graded_by_its_values(grade, command, expected):
    assert grade(command) == expected


@pytest.mark.parametrize(
    ("command", "is_green"),
    [
        ("echo $POSTGRES_URL", False),
        ("echo ${http_proxy:-none}", False),
        ("export SSHPASS; echo $SSHPASS", False),
        ("true || X=1; echo $X", False),
        ("echo $PATH $VIRTUAL_ENV $JAVA_HOME", True),
        ("N=0; for f in a b; do N=$f; done; echo $N", True),
        ("ls | while read -r LINE; do echo $LINE; done", True),
        ('[ -n "$GITHUB_TOKEN" ] && echo set', True),
        ('[ "$GITHUB_TOKEN" -eq 1 ]', False),
    ],
)
def test_only_variables_known_to_be_harmless_may_be_printed(command, is_green):
    assert (classify(command).tier == "green") is is_green
