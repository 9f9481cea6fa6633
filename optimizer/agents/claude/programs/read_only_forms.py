"""The rest of what the client runs unprompted, as measured.

Patterns match arguments that each have a space in front, and `_` for any space inside.
"""

_GLOBBING = """
    ls cat head tail wc echo stat du df basename dirname realpath readlink diff cmp cut tr column nl
    tac rev od hexdump strings
"""
_NOT_GLOBBING = """
    true false sleep seq expr type comm paste fold fmt expand unexpand pr numfmt tsort cal uptime id
    groups uname nproc free locale find
"""
ANY_ARGUMENTS = frozenset(f"{_GLOBBING} {_NOT_GLOBBING}".split())
WITH_GLOBS = frozenset(f"{_GLOBBING} md5sum sha1sum sha256sum grep egrep fgrep cd".split())
"""An unquoted glob turns the flag check off for these, and makes every other program prompt."""
AFTER_XARGS = ("echo", "printf", "wc", "grep", "egrep", "fgrep", "head", "tail")

_OPERAND = r" (?!-)[^ $\0]*"
_TEST = rf"(?: -[b-hknprstuwxzGLNOS]{_OPERAND}| -(?:eq|ne|[lg][te]|[no]t|ef)|{_OPERAND})*"
FORMS = {
    "pwd": "",
    "whoami": "",
    "history": r"(?: \d+)?",
    "cd": r"(?: -| (?!-)\S*)?",
    "ip": " addr",
    "ifconfig": r"(?: [a-zA-Z][^ ]*)?",
    "node": " (?:-v|--version)",
    "python": " --version",
    "python3": " --version",
    "claude": " (?:-h|--help)",
    "docker": r" (?:ps|images)(?: (?!--(?:context|host|config)|-[Hcr])\S*)*",
    "uniq": r"(?: -[a-zA-Z]+| --[a-zA-Z-]+(?:=\S+)?| -[fsw] \d+)*",
    "printf": r"(?: --)? (?!-|\S*%[-\d.]*[n*])"
    r"(?:[^ $]*(?: -?[\d.]+)*|(?!\S*%[-\d.]*[diouxXeEfgG])[^ $]*(?: \S*)*)",
    "jq": r"(?!.*(?:`|\$ENV|\b(?:env|import|include)\b))"
    r"(?: --?[a-zA-Z][\w=-]*)*(?: (?!-)\S*)+",
    "test": _TEST,
    "[": _TEST,
}
"""Programs that are built in when all their arguments match."""

OPERANDS = {
    "date": r"(?: \+\S*)*",
    "hostname": "",
    "ss": r"(?: (?:\d+|state|[sd]port|listening|established))*",
    "arch": "",
    "man": r"[^/]*",
    "ps": r"(?: (?![a-df-zA-Z]*e[a-zA-Z]*(?: |$))\S*)*",
    "lsof": r"(?: (?!\+m)[^ @]*)*",
    "tput": r"(?: (?!reset|init|clear|[rs]mcup)\S*)*",
    "git remote": "",
    "git remote show -n": r" [\w-]+",
    "git ls-remote": "",
}
"""What the operands of a program with checked flags must match."""

LISTING_FLAGS = {
    "git branch": ("-l", "--list", "--merged", "--no-merged"),
    "git tag": ("-l", "--list"),
}
"""These commands take operands only beside one of these flags."""
GIT_FORMATS = ("oneline", "short", "medium", "full", "fuller", "email", "raw", "")
