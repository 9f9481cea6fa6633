import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.secrets import could_hold_secret, has_secret, mask, printable
from tests.secret_shapes import SHAPES, drawn, shows

BODY = "a1B2c3D4" * 5
PREFIXES = ["ghp_", "github_pat_", "glpat-", "sk-ant-", "sk-", "sk_live_", "xoxb-", "npm_", "AIza"]
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES),
    "AKIA" + "A1B2" * 4,
    ".".join(["ey" + "J" + BODY] * 3),
]
PLACES = [
    "PGPASSWORD=§ psql", "export API_TOKEN='§' && ls", 'DB_PASS="§" x', "STRIPE_KEY=§ x",
    "AWS_SECRET_ACCESS_KEY=§", "SECRET_KEY_BASE=§; ls", "x --password §", "x --token=§ -v",
    "x --api-key '§'", "x --client-secret  §", "x -Dspring.db.password=§", "x --key §",
    "git clone https://me:§@example.com/r", "psql postgres://u:§@db:5432/x", "redis://:§@db",
    "curl -H 'Authorization: Bearer §' u", 'curl -H "authorization: token §"',
    "curl -H 'X-Api-Key: §'", "curl -H X-Auth-Token:§ u", "curl -H 'Cookie: §' u",
    "curl 'https://h/p?a=1&access_token=§&b=2'", "curl 'https://h/p?sig=§'",
    """curl -d '{"password":"§","a":1}'""", """curl -d '{"apiKey": "§"}'""",
    'curl -d "{\\"secret\\":\\"§\\"}"', "node -e \"f({password:'§'})\"", "password: §",
    'password = "§"', "mysql -u root -p§ shop", "mysqldump -p'§' shop", "sshpass -p § ssh -p 22 h",
    "curl -u me:§ u", "curl -sSu me:§ u", "curl --user=me:§ u", "docker login -u me -p § r",
    "redis-cli -a § ping", "gh secret set NAME --body '§'", "openssl rsa -passin pass:§",
    "aws configure set aws_secret_access_key §", "npm config set //r.example/:_authToken §",
    "npm config set _auth=§", "echo § | docker login --password-stdin", "echo '§' | sudo -S ls",
    "psql -c \"ALTER USER a WITH PASSWORD '§'\"", "mysql -e \"CREATE USER a IDENTIFIED BY '§'\"",
    "Bash(TOKEN=§ make *)", "Bash(x --token §)", "x --password \\\n  §", "htpasswd -bc f me §",
    "x ${DB_PASSWORD:-§}",
    "vault login §", "TOKEN=${TOKEN:-§}", "os.environ['API_KEY'] = '§'",
]  # fmt: skip
HARMLESS = [
    "git show " + "3f9a1c" * 6 + "abcd", "cat /tmp/79489816-f6c7-4efa-a9d5-1ec10b2887d7/out",
    "sort --key=2 f", "sort --key=2,2n f", "TOKEN=$TOKEN x", 'x --token "${GH_TOKEN}"',
    "GH_TOKEN=$(gh auth token) gh pr list", 'curl -H "Authorization: Bearer $TOKEN" u',
    'curl -H "Authorization: Bearer $(cat f)" u', 'curl -u "$USER:$PASS" u', "mysql -p shop",
    "Bash(export TOKEN=*)", "Bash(x --password *)", "Bash(gh auth token:*)", "Bash(mysql -p*)",
    "Bash(curl -u *)", "Bash(curl -H 'Authorization: *)", "npm run test:auth:unit",
    "npm run secret:scan", "x --max-tokens 4096", "x --password-file ./p", "x --key ./id.pem",
    "pg_dump --no-password shop", 'grep "token=" a | grep "b"', "API_KEY= claude -p hi",
    "curl http://localhost:3000/@vite/client", "git clone ssh://git@example.com/r", "mkdir -p a",
    "git checkout task-1234567890-abcdefghijk", "grep -n x token.go", "ssh -p 22 h", "PASS=0",
    "git push -u origin a:b", "docker run -u 1000:1000 -p 80:80 i", "USE_TOKEN=true x",
    "pytest tests/test_token.py::test_a", "echo https://u:${PASSWORD}@h", 'TOKEN="${T:-}" x',
    "echo ${API_KEY:-}", 'echo "PASS: builds"', "mysql -u root -p shop", "psql -U me -p 5432",
    "go test -run TestParseV2ConfigWithUTF8BOMAndCRLF", "pytest -k test_oauth2_s3_sha256_is_ok",
    "git switch feature/JIRA-1234-Fix-the-iOS-login_v2", "npm i @babel/plugin-syntax-jsx@7.24.7",
    "cat /Users/Ann/Library/Caches/JetBrains/IntelliJIdea2024/x", "ls backup-2026-03-04T09-27-30Z",
    "date +%Y-%m-%dT%H:%M:%SZ", "git log --format=%H%x09%an%x09%aI", "grep -E '^[A-Z][a-z0-9]*$' f",
    "cat src/main/java/com/shop/v2/HTTPClientFactoryImpl.java", "echo SSL_OP_NO_TLSv1_2",
    "rustup target add x86_64-unknown-linux-musl", "kubectl logs web-7d4b9c8f6d-x2k9p",
    "cat tool-results/toolu_01Xq7ZkT2mzW9pdVb3RfJc8H.txt", "gh api -f id=PRRT_kwDOXq7ZkT2mzW9p",
]  # fmt: skip
HASH = "9f2c41d07be35a86" * 4
IDS = [
    f"git diff {HASH[:40]}..{HASH[1:41]}", f"git -C x show {HASH}:a.py", f"git show {HASH[:32]}",
    f"gh run list --commit {HASH[:40]}", f"curl https://example.test/a/b/commit/{HASH[:40]}",
    f"docker pull shop@sha256:{HASH}", f"BASE_SHA={HASH[:40]} make", f"ls ~/.cache/x/{HASH}",
    f"pip install git+https://example.test/a.git@{HASH[:40]}", f"cat .git/objects/9f/{HASH[:38]}",
    f"for c in {HASH[:40]} {HASH[1:41]}; do git show $c; done", f"cat build/{HASH[:32]}.log",
    "ls /var/folders/zz/q7xbkt2mzw9pd4fj8vhc3rn00000gn/T", "x 79489816-f6c7-4efa-a9d5-1ec10b2887d7",
]  # fmt: skip


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_known_formats_are_masked_anywhere(token):
    assert mask(f"echo {token} > f") == "echo *** > f"
    assert token not in mask(f'printf "a\\n{token}"')


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["hunter2", "p4ss-W0rd_x", "Zm9v+YmFy=="])
def test_a_secret_is_masked_and_the_rest_is_kept(place, secret):
    assert has_secret(place.replace("§", secret))
    assert mask(place.replace("§", secret)) == place.replace("§", "***")


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD='one two'", 'x --password "one; two"', "PASSWORD=one\\ two", "TOKEN='$one2two'",
        "PASSWORD='one'\\''two'", "curl -u 'me:one two' u", "https://me:one@two@h",
        "https://me:one/two@h", "TOKEN=one'two'", 'curl -d "password=one)two"', "TOKEN='one two",
        "curl -H 'Cookie: a=one; b=two'", "curl -b 'sid=one; b=two' u", "x --token=one,two",
        "-----BEGIN RSA PRIVATE" + " KEY-----\none\ntwo\n-----END RSA PRIVATE KEY-----",
    ],
)  # fmt: skip
def test_no_piece_of_an_awkward_secret_is_left(text):
    assert "one" not in mask(text)
    assert "two" not in mask(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_left_alone(text):
    assert (mask(text), has_secret(text)) == (text, False)


@pytest.mark.parametrize("text", IDS)
def test_a_hash_or_id_is_shown_but_unfit_for_a_rule(text):
    assert mask(text) == text
    assert could_hold_secret(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_only_an_id_makes_harmless_text_unfit_for_a_rule(text):
    assert could_hold_secret(text) == bool(re.search("3f9a1c|79489816|Xq7Zk", text))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_masked_and_unfit_for_a_rule(shape):
    for seed in range(20):
        text, secret = drawn(shape, seed)
        assert not shows(mask(text), secret)
        assert could_hold_secret(text)


@pytest.mark.parametrize(
    "piece",
    ["a", "token=", "token=$", "key=", "key='", "-eyJ", "://a:", "mysql ", "curl -u ", "'", "set ",
     "--token ", "authorization: ", "echo ", "echo '", "sk-", "cookie:", " ", "htpasswd -b ", "\\",
     "a/", "aB1", "a1", "1", "a@", "git ", "login ", " -u a", "pulumi set ", HASH + " "],
)  # fmt: skip
def test_long_hostile_text_still_has_its_secret_masked(piece):
    text = "curl token sudo -S " + piece * (100_000 // len(piece)) + "\n" + TOKENS[0]
    assert BODY not in mask(text)


def test_printable_spells_out_what_steers_a_terminal():
    assert printable("a\x1b[2J\r\nb\u202e\ud83d\x9b é") == "a\\x1b[2J\\r⏎b\\u202e\\ud83d\\x9b é"


@given(st.text(st.characters()), st.sampled_from(TOKENS), st.text(st.characters()))
def test_any_text_becomes_printable_and_keeps_no_token(before, token, after):
    shown = printable(f"{before} {token} {after}")
    assert shown.isprintable()
    assert token not in shown
