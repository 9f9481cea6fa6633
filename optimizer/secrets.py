"""Finding and masking secrets, and making untrusted text safe to print.

A secret gives itself away by its looks (`Zk3q9XbT…`) or by its place (`--password tulip`).

Every scan is linear: a pattern either consumes what it looks at or looks a bounded way around.
Patterns stay text until a hint shows that they are needed, and `re` caches them from then on.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

MASK = "***"

_Span = tuple[int, int]

_ARGUMENTS = r"""(?:[^\n;&|"'\\]|\\[\s\S]|'[^']*+'|"[^"]*+"|["'])*+"""

# By its looks.

# The letters that usually follow each letter, in English and in code.
_USUALLY_NEXT = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aceijlorsuy", "c": "acehiklmorstuy", "d": "adeilorsu",
    "e": "abcdefgilmnopqrstvwxy", "f": "aefilorstuy", "g": "aehilnorsu", "h": "aeiortu",
    "i": "abcdefglmnoprstvxz", "j": "aeos", "k": "eins", "l": "acdeilopstuy", "m": "abeilmopsu",
    "n": "acdefgiklnopstuvy", "o": "abcdfgiklmnoprstuvw", "p": "adeiloprstuy", "q": "u",
    "r": "acdefgiklmnoprstuvwy", "s": "acefhiklmnopstuwy", "t": "acdefhilmoprstuwy",
    "u": "abcdefgilmnprst", "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "eimnpst", "z": "ei",
}  # fmt: skip
_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++"
_STRETCH = r"""(?<![^\s"'])[^\s"']{12,}+"""
_NOT_PLAIN_WORDS = r"\d[A-Za-z]|[a-z][A-Z]|[A-Za-z0-9]{16}"
_WORD = r"""(?a)[^\W_][\w+-]{15,}+(?:=++(?![\w"'$]))?"""
_BASE64_AFTER_FOLDERS = r"(?=[A-Za-z0-9+/]{24})(?:[a-z]*+\d?/)*+([A-Za-z0-9+/]*+=*+)"
# A percent sign counts unless it belongs to a format or to the escapes of a URL.
_WITH_SYMBOLS = r"(?=.+[!#&*@^$]|(?![%+-]|format:).+%(?![0-9A-F]{2}))[^\\|/\[]++"
_HEX = r"(?<![0-9A-Fa-f])(?=\d*+[A-Fa-f])[0-9A-Fa-f]{%d,}+"
_UUID = r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"
# Words, numbers, times and hashes between separators, as in `fix-2024-01-31T09-a41c07e`.
_PLAIN_PART = r"(?<![^\W_])(?:[0-9a-f]++|[A-Z]?[a-z]++\d*+|[A-Z]++|[\dTZ]++)(?:[\W_]|$)"
# GitHub's node ids, the ids of tool calls, and the checksums of packages.
_PUBLIC_ID = r"[A-Z]{1,6}_k[gw]D|toolu_|sha\d{1,3}-"

# What shows that hex is a hash or an id: `commit/…`, `sha256:…`, `BASE_SHA=…`, `checkout@…`.
_BEFORE_A_HASH = (
    r"(?i)(?:(?<![a-z])(?:commits?|sha\d*|hash|rev|ref|oid|digest|checksum|md5|blobs?|tree|compare"
    r"|archive|raw)(?:[\s\"'\\:=/-]{1,6}|/\w+\.\.\.?)|\w[@#]|githubusercontent\.com/\S+/"
    r"|\bfor \w+ in[ 0-9a-f]+)$"
)
_GIT_COMMAND = rf"\b(?:git|gh|glab)\s(?!secret|variable|config|auth){_ARGUMENTS}"
_FILE_PATH = r"""(?x)(?<![\w/.:~$}-])(?:
    (?:~|[\w-]++|\.[\w.-]*+|/(?:tmp|var|private|home|Users|root|nix|opt|usr))/[^\s"'?]*+
  | [\w-]++\.\w{1,5}(?![\w./:@-])
)"""

# By its place.

# A quote before a space and a bare word closes a string, as in `grep "token=" file`.
_VALUE = r"""(?sx)(?!\\?["']?(?:\$\(|`|\$\{\{))(?:\$\{\w++:?[-=])?+(?:
    \\"((?:[^\\]|\\(?!"))*+)
  | (?!["']\s++[^\s"']*+(?!["']))(?:
        \$?'((?:[^']|'\\''|'"'"'|''?(?=\w))*+) | "((?:[^"\\]|\\.|"(?=\w))*+) )
  | ((?:\$\{\w++\}|[^\s"'`\\;&|<>(),}\]]|\\[^"\n]|["'(),}\]]++(?=\w))++)
)"""
_TEXT = r"(?:'([^']{1,4096})'|\"([^\"]{1,4096})\"|([^\s|;&]{1,4096}+))"
_STDIN_HINTS = "pass|token|sudo -s|secret|login|env add|kinit"
_READS_A_SECRET = (
    r"(?:password-stdin|passphrase-fd|with-token|with-api-key|sudo -S|passwd|login\b|env add"
    r"|kinit|secrets? (?:put|set|create|versions add))"
)

# Lower-case hints, and a pattern whose one matching group is the secret.
_FORMATS = (
    ("private key", r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----(?![\"'])"
                    r"(.*?)(?:-----END|\Z)"),
    # The best-known tokens are masked even when they do not look random.
    ("ghp_|gho_|ghs_|github_pat_|glpat-|xox|k_live_|k_test_|sk-|akia|asia",
     r"(?<![A-Za-z0-9])((?:gh[pos]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_"
     r"|sk-(?:ant|proj)-)[\w-]{10,}|sk-[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16})"),
    ("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*)"),
    ("://", r"://[^\s/:\"']{0,256}:(?!\d{1,5}[/\"',])((?:[^\s/]{1,1024}|[^\s@]{1,128}))@"),
    ("://", r"://([\w.~%+=-]{16,}+)(?::x-oauth-basic|:)?@"),
    ("@tcp(", r"\w:([^\s:]{1,128})@tcp\("),
    ("hooks", r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
    ("authorization", r"(?i:authorization)\\?[\"']?\]?[ \t]*+[:=][ \t]*+\\?[\"']?"
                      r"(?:(?i:bearer|basic|token)\b[ \t]*+"
                      r"|[A-Za-z][A-Za-z-]{0,30}+(?:\d[A-Z\d-]{0,20}+)?[ \t]++(?!-|http))?+"
                      r"(?!\$[({]|`)([^\"'\\\s]++)"),
    ("bearer", r"(?i)\bbearer[ \t]++((?=[a-z]{0,20}[\d_.-]\w|[a-z]{20})[\w.~+/=-]{8,})"),
    ("cookie:", r"(?i)cookie:[ \t]*+(?!\$\(|`)([^\"'\n]++)"),
    ("pass:", r"(?<!\S)[\"']?pass:([^\s\"']++)"),
    # For mysql and journalctl, the word after `-u me -p` is no password.
    (" -p ", r"(?:mysql|mariadb|journalctl)[^\n;&|]*+()"
             rf"|\s(?:-u|--user|--username)[ =][^\s-]\S{{0,200}}+ -p (?![\d-]){_TEXT}"),
    # A UUID is an id, unless it is handed over as a key is.
    (" -t | -k |auth|login| -h ", r"(?:\s-[tk]|\bauth|\blogin|\s-H [\"']?[\w-]++(?<![Ii][Dd]):)"
                                  rf" ?[\"']?({_UUID})"),
    ("</", r"(?i)<(?:password|secret|token|api_?key)>([^<]++)</"),
    ("auth", r"(?i)auth ?=? ?\([\"'][^\"']{0,256}[\"'], ?[\"']([^\"']++)"),
    (_STDIN_HINTS, rf"\b(?:echo|printf)(?: -n| [\"']?%s(?:\\n)?[\"']?)? ++{_TEXT} *+\|"
                   rf"(?=[^|;&\n]{{0,200}}{_READS_A_SECRET})"),
    (_STDIN_HINTS, rf"{_READS_A_SECRET}[^|;&\n<]{{0,200}}+<<< *+{_TEXT}"),
)  # fmt: skip

_OPERAND = r"\s++[^\s-]\S{0,200}+"
_NEXT = r"\s++(?!-)"
# Words of a command, and what comes before a secret in the rest of that command.
_COMMANDS = (
    ("mysql|mariadb|7z|unrar|rar a", r"\s-p"),
    ("sshpass", r"(?<=sshpass)(?:\s++-[^p\s]\S{0,40}){0,4}\s++-p\s*+"),
    ("login|mongo|twine|cqlsh|cypher-shell|keychain|useradd|usermod", r"\s-p[\s=]*+"),
    ("sqlcmd|bcp |zip|unzip|mosquitto_|ipmitool|ssh-keygen", r"\s-P\s*+"),
    ("ssh-keygen", r"\s-N\s*+"),
    ("ldap|add-generic-password|add-internet-password", r"\s-w\s*+"),
    ("openssl", r"\s-[kK]\s++"),
    ("snmp", r"\s-[cAX]\s*+"),
    ("freerdp|xfreerdp", r"\s/p:"),
    ("redis-cli|valkey-cli", rf"\s(?:-a|(?i:auth)(?:{_OPERAND}(?=\s++\w))?+)\s++"),
    ("secret set|secret create|put-parameter", r"\s(?:-b|--body|--value)[\s=]*+"),
    ("secrets set|create secret|kv put|kv patch", r"(?:\s|--from-literal=)[\"']?\w[\w.-]*+="),
    ("vault login|cargo login|bw unlock|operator unseal|authtoken|mkpasswd|openssl passwd",
     rf"(?:login|unlock|unseal|token|passwd(?: -\d)?){_NEXT}"),
    ("add_user|change_password|wpa_passphrase|user-secrets set|net user",
     rf"(?:[_ ]user|_password|_passphrase|secrets set){_OPERAND}{_NEXT}"),
    ("pulumi", rf"set(?:\s++--secret|(?=.{{0,300}}--secret)){_OPERAND}(?:\s++--secret)?+{_NEXT}"),
    ("mc alias set", rf"alias set(?:{_OPERAND}){{3}}{_NEXT}"),
    ("mysqladmin|nmcli|machine", rf"\spassword{_NEXT}"),
    ("htpasswd|mosquitto_passwd", r"\s-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}\s.{0,200}\s(?=\S)"),
    ("sqlplus|expdp|impdp|rman ", r"\s[\"']?\w++/"),
    ("smbclient|rpcclient|lftp", r"\s(?:-[uU]|--user)[\s=]*+[^\s%,]{1,256}+[%,]"),
    ("curl", r"\s(?:-b|--cookie)\s*+(?=[\"']?[\w.-]{1,80}=)"),
    ("curl|http |https ",
     r"\s(?:-[a-zA-Z]{0,8}?[uU]|-[aE]|--(?:proxy-)?user|--auth|--cert)[\s=]*+"
     r"(?:(?=[\"'][^\s:\"']{0,256}:(?!//|\$|\*))|[^\s:\"']{0,256}:(?!//|\s)|(?=[\w-]{8,256}:\s))"),
    ("identified|password", r"(?i:identified(?: with \w{1,40})? by|password)\s++(?=')"),
)  # fmt: skip

_NAME_HINTS = "pass|pw|secret|token|key|auth|cred|sig|_pat|cookie|api_hash|salt|otp"
_NAME = r"""(?x)(?<![\w.-])(?:
    (?P<assigned>[\w.-]++)(?:\\?["']\]?)?
        (?:=(?![=>\s])|(?:[ \t]++:?=(?![=>])|[ \t]*+(?:=>|:[=-]|(?<=["']):|:(?=[ \t"'])))[ \t]*+)
  | (?:(?:-H|--header)[ =]?["']?|(?=(?i:x-|api-?key|private-token)))(?P<header>[\w-]++):[ \t]*+
  | (?:(?:set(?:env|x)?|SET|config(?:[ ]--\w++)?)[ \t]++(?:\S{0,200}:)?|(?<![^\s"'(])(?=-))
        (?P<option>(?!set\b)[\w.-]++)(?:[ \t]|\\\n)++(?!-)
)"""
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|passcode|secret|token|credentials?|storepass|keypass|sshpass"
    r"|requirepass|(?:api|access|secret|private|master|signing|encryption|license|account|auth)_?key"
    r"|_auth|_bearer|api_hash)(?![a-z])|(?:db|user|admin|root|smtp|mysql|redis)_?(?:pass|pwd?)$"
)
_DOUBTFUL_NAME = r"(?:^|_)(?:key|pass|pwd?|auth|sig|signature|pat|cookie|creds|salt|otp)$"
_ABOUT_A_SECRET = (
    r"^_*(?:no|ask|with|show|skip)_|_(?:file|path|dir|names?|id|url|uri|type|stdin|count|limit|length"
    r"|size|ttl|env|arn|helper|endpoint|expiry|header|budget|usage|fd|ts|js|py|go|rs|json|md|sh)$"
)
_NO_SECRET = (
    r"""(?:["'\\*:\s]|\$[A-Z_][A-Z0-9_]*+|\$\d|\$\{\w++(?::?[-?])?\}"""
    r"|%\w++%|%s|<[\w -]++>|\{\{[\w. ]++\}\})*+"
    r"|\$[a-z_]++|(?i:true|false|null|none|nil|undefined|yes|no|str|string|[01]|\.\.\.)"
    r"|(?:process\.env|os\.environ|os\.getenv)\b.*"
)
# What a value must look like to be a secret, if its name leaves doubt.
_LIKE_A_KEY = r"(?![/~.])(?:(?=\D*+\d)(?=[^a-zA-Z]*+[a-zA-Z])[^\s.,:]{6,}|[A-Za-z0-9+=]{20,})"
_LIKE_A_PASSWORD = r"(?![/~.$])[^\s.({\[]{4,}"

_HINTS = {*"|".join([_NAME_HINTS, *(hints for hints, _ in _FORMATS + _COMMANDS)]).split("|")}


def mask(text: str) -> str:
    """`text` with every secret replaced by `***`."""
    pieces: list[str] = []
    shown = 0
    for start, end in _secrets(text):
        if start > shown or not pieces:
            pieces += (text[shown:start], MASK)
        shown = max(shown, end)
    return "".join(pieces) + text[shown:]


def has_secret(text: str) -> bool:
    """Whether `mask` would hide anything."""
    return bool(_secrets(text))


def could_hold_secret(text: str) -> bool:
    """Whether `text` must stay out of a rule. Unlike `mask`, it doubts every hash and id too."""
    has_id = re.search(f"{_UUID}|{_HEX % 16}", text)
    return bool(has_id) or any(map(_looks_random, _runs(text, 12))) or has_secret(text)


def secrets_in(text: str) -> set[str]:
    """What `mask` would hide."""
    return {text[start:end] for start, end in _secrets(text) if end > start}


def masker_for(command: str) -> Callable[[str], str]:
    """The function that masks any text made from `command`, also where only the whole shows it.

    `echo hunter2` holds no secret until it is seen in front of `| docker login --password-stdin`.
    """
    secrets = sorted(secrets_in(command), key=len, reverse=True)
    if not secrets:
        return mask
    pattern = re.compile("|".join(map(re.escape, secrets)))
    return lambda text: pattern.sub(MASK, mask(text))


def printable(text: str) -> str:
    """`text` masked, on one line, with everything that could steer a terminal spelled out."""
    text = mask(text).replace("\n", "⏎")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@lru_cache(maxsize=2048)  # Reasons recur, and a report shows a command more than once.
def _secrets(text: str) -> list[_Span]:
    return sorted([*_by_looks(text), *_by_place(text)])


def _by_looks(text: str) -> Iterator[_Span]:
    """Tokens in both cases are always secrets. Hex and words in one case may be mere ids."""
    ids = []
    for stretch in re.finditer(_STRETCH, text):
        if not re.search(_NOT_PLAIN_WORDS, stretch[0]):
            continue
        if _is_password_with_symbols(stretch[0]):
            yield stretch.span()
        for word in re.compile(_WORD).finditer(text, *stretch.span()):
            if re.match(_PUBLIC_ID, word[0]):
                continue
            if any(map(_is_token, {word[0], *_runs(word[0], 16)})):
                yield word.span()
            elif re.search(_HEX % 20, word[0]) or any(map(_looks_random, _runs(word[0], 20))):
                ids.append(word)
        for word in re.compile(_BASE64_AFTER_FOLDERS).finditer(text, *stretch.span()):
            if "/" in word[1] and len(word[1]) >= 24 and _is_token(word[1]):
                yield word.span(1)
    if ids:
        yield from _unexplained(ids, text)


def _is_token(word: str) -> bool:
    rest = re.sub(_PLAIN_PART, "", word)
    return len(rest) >= 16 and _is_random_in_both_cases(rest)


def _is_password_with_symbols(word: str) -> bool:
    if not re.fullmatch(_WITH_SYMBOLS, word):
        return False
    rest = re.sub(r"[^A-Za-z0-9]|[0-9a-f]{7,}", "", word)
    # What has more symbols than this is a pattern or a format.
    return len(rest) >= 0.65 * len(word) and _is_random_in_both_cases(rest)


def _is_random_in_both_cases(word: str) -> bool:
    return not (word.islower() or word.isupper()) and _looks_random(word)


def _runs(text: str, shortest: int) -> list[str]:
    return re.findall(rf"[A-Za-z0-9]{{{shortest},}}", text)


def _looks_random(word: str) -> bool:
    """Whether `word` is full of oddities: scraps, and pairs of letters that words seldom have.

    `parseV2Config` reads as parse, V, 2, Config. It has 2 oddities, so it is a name.
    `q7XbkT2mzW9pd` reads as q, 7, Xbk, T, 2, mz, W, 9, pd. It has many, so it is random.
    """
    oddities = 0
    for piece in re.findall(_PIECE, word):
        oddities += len(piece) < 3 or piece.isdigit()
        if piece.isalpha():
            oddities += sum(b not in _USUALLY_NEXT[a] for a, b in pairwise(piece.lower()))
    # A name may have a few. Random text has about two in every three characters.
    return oddities > 3 + len(word) / 5


def _unexplained(ids: list[re.Match[str]], text: str) -> Iterator[_Span]:
    """A key in hex looks just like a hash or an id, so only what is around it tells them apart."""
    in_git, in_paths = _indexes(_GIT_COMMAND, text), _indexes(_FILE_PATH, text)
    for word in ids:
        start = word.start()
        is_commit = start in in_git and re.search(r"\b(?:[0-9a-f]{20,40}|[0-9a-f]{64})\b", word[0])
        is_named = re.search(_BEFORE_A_HASH, text[max(start - 120, 0) : start])
        if not (is_commit or is_named or start in in_paths):
            yield word.span()


def _indexes(pattern: str, text: str) -> set[int]:
    return {index for match in re.finditer(pattern, text) for index in range(*match.span())}


def _by_place(text: str) -> Iterator[_Span]:
    mentioned = set(filter(text.lower().__contains__, _HINTS))
    if not mentioned:
        return
    for hints, pattern in _FORMATS:
        if not mentioned.isdisjoint(hints.split("|")):
            yield from filter(None, map(_literal, re.finditer(pattern, text)))
    for words, option in _COMMANDS:
        if not mentioned.isdisjoint(words.split("|")):
            for command in re.finditer(rf"\b(?i:{words}){_ARGUMENTS}", text):
                options = re.compile(option).finditer(text, *command.span())
                yield from _values(text, ((match.end(), "") for match in options))
    if not mentioned.isdisjoint(_NAME_HINTS.split("|")):
        yield from _values(text, _named_places(text))


def _named_places(text: str) -> Iterator[tuple[int, str]]:
    """Where a value follows a name such as `token`, and what it must look like to be a secret."""
    for match in re.finditer(_NAME, text):
        name = match["assigned"] or match["header"] or match["option"]
        words = re.sub(r"[.-]|(?<=[a-z])(?=[A-Z])", "_", name).lower()
        if re.search(_ABOUT_A_SECRET, words):
            continue
        if re.search(_SECRET_NAME, words.replace("__auth", "auth")):
            yield match.end(), ""
        elif re.search(_DOUBTFUL_NAME, words):
            if match["header"] or (name.isupper() and "_" in name):
                yield match.end(), ""
            else:
                is_password = words.endswith(("pass", "pw", "pwd", "otp")) and match[0] != "PASS: "
                yield match.end(), _LIKE_A_PASSWORD if is_password else _LIKE_A_KEY


def _values(text: str, places: Iterator[tuple[int, str]]) -> Iterator[_Span]:
    """The literal values that start at `places` and have the shape asked for, if any."""
    read_to = 0
    for start, shape in places:
        if start < read_to or (shape and not _has_shape(text, start, shape)):
            continue
        if value := re.compile(_VALUE).match(text, start):
            read_to = value.end()
            if span := _literal(value):
                yield span


def _has_shape(text: str, start: int, shape: str) -> bool:
    value = re.compile(_VALUE).match(text, start, start + 128)
    return bool(value and re.fullmatch(shape, value[value.lastindex or 0]))


def _literal(match: re.Match[str]) -> _Span | None:
    """The span of the matching group, unless it is a variable, a wildcard or a placeholder."""
    group = match.lastindex or 0
    return None if re.fullmatch(_NO_SECRET, match[group].rstrip(")")) else match.span(group)
