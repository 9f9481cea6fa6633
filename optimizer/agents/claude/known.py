"""What the client knows of programs and variables, as measured.

Patterns stay text, so that a run compiles only those it meets.
"""

import re

MODELLED_VERSION = "2.1.358"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SAFE_VARIABLES = _names("""
    NODE_ENV CI TZ TERM COLORTERM NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLUMNS LINES
    LANGUAGE LC_TIME CHARSET LS_COLORS LSCOLORS GREP_COLOR GREP_COLORS GCC_COLORS TIME_STYLE
    BLOCK_SIZE BLOCKSIZE RUST_LOG RUST_BACKTRACE GOOS GOARCH CGO_ENABLED GO111MODULE GOEXPERIMENT
    PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTEST_DEBUG
    GIT_TERMINAL_PROMPT DEBIAN_FRONTEND ANTHROPIC_API_KEY
""")
"""Assignments in front of a command that allow rules need not spell out."""
LOCALE_VARIABLES = _names("LANG LC_ALL LC_CTYPE")
LOCALE = r"|POSIX|C|(?:C|[a-z]{2,3}_[A-Z]{2})\.(?i:utf-?8)"
SHELL_VARIABLES = _names("""
    HOME PWD OLDPWD USER LOGNAME SHELL PATH HOSTNAME UID EUID PPID RANDOM SECONDS LINENO TMPDIR
    BASH_VERSION BASHPID SHLVL HISTFILE IFS ? $ # -
""")
"""Variables that may be read inside a longer quoted string."""
LOOKUP_VARIABLES = _names("""
    path home cdpath env bash_env fpath manpath shell lang lc_all lc_ctype globignore histfile
""")
"""Variables that may not be set for later commands, in upper or lower case."""
INTEGER_VARIABLES = _names("status COLUMNS LINES OPTIND ERRNO GID TMOUT")
SETTERS = {
    "printf": r" -v ?(\S+)| .*",
    "read": r" -[rs]*[dinNptu] \S*| (\w\S*)",
    "getopts": r"^ \S+ (\S+)",
    "wait": r" -n?p (\S+)",
    "unset": r" -f .*| (\w\S*)",
    **dict.fromkeys(("declare", "typeset", "readonly"), r" (\w+)="),
}
"""Builtins that change variables. A pattern captures each name, or skips what is none."""

# Each wrapper's own arguments, each followed by a space.
_DURATION = r"\d+(?:\.\d+)?[smhd]? "
BUILT_IN_WRAPPERS = {
    "timeout": _DURATION,
    "command": r"(?:-p )*(?:-- )?(?!-)",
    "builtin": r"(?:-- )?(?!-)",
    "noglob": r"(?!-)",
}
"""Wrappers under which a built-in command stays built in."""
STRIPPED_WRAPPERS = BUILT_IN_WRAPPERS | {
    "timeout": r"(?:(?:--foreground|--preserve-status|--verbose|-v|--"
    rf"|(?:-[ks] ?|--(?:kill-after|signal)[= ])[\w.+-]+) )*{_DURATION}",
    "time": r"(?:-- )?",
    "nice": r"(?:-n -?\d+ |-\d+ )?(?:-- )?",
    "nohup": r"(?:-- )?",
    "stdbuf": r"(?:-[ioe][LN0-9]+ )+(?:-- )?",
}
"""Wrappers that allow rules need not spell out."""
CHECKED_WRAPPERS = STRIPPED_WRAPPERS | {"env": r"(?:-[i0v] |-u \S+ |\w+=\S* )*(?!-)"}
"""Wrappers that the client's own checks see through."""
RESTRICTED_WRAPPERS = CHECKED_WRAPPERS | {
    "time": r"(?:-p )?",
    "sudo": r"(?:-[ugCDhpRrTtU] \S+ |-\S+ |\w+=\S* )*",
    "doas": r"(?:-[uC] \S+ |-\S+ )*",
    "xargs": r"(?:-[adEILnPs] \S+ |-\S+ )*",
    "exec": r"(?:-a \S+ |-\S+ )*",
    "watch": r"(?:-n \S+ |-\S+ )*",
    "ionice": r"(?:-[cn] \S+ |-\S+ )*",
    "setsid": r"(?:-\S+ )*",
    "flock": r"(?:-[wE] \S+ |-\S+ )*\S+ ",
}
"""Wrappers that deny and ask rules see through."""

EVALUATORS = _names("""
    eval source . exec trap alias enable hash let mapfile readarray coproc nocorrect shopt emulate
    zmodload
""")
LAUNCHERS = _names("watch setsid ionice flock chrt taskset strace ltrace unshare nsenter script")
AWKS = _names("awk gawk mawk nawk")
AWK_RUNS = (
    r"system(?<!\wsystem)\s*\(",
    r"extension(?<!\wextension)\s*\(",
    r"""\|(?<!\|\|)(?:[^|/%;}#"]*+"|&?\s*getline)""",
    r"@(?:load\b|include\b|\s*\w+\s*\()",
    r'"/inet',
)
"""What makes the client think that an awk program runs commands. Literal starts search fast."""
SHELLS = _names("sh bash zsh dash")
DECLARATIONS = _names("export declare typeset local readonly")
FIND_ACTIONS = _names(
    "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls -files0-from"
)
FIND_TESTS = _names("""
    -name -iname -lname -ilname -regex -iregex -regextype -printf -type -xtype -size -perm -user
    -group -mtime -mmin -atime -amin -ctime -cmin -maxdepth -mindepth
""")
"""Those whose value is not taken for a path."""

READERS = _names("""
    cd ls cat head tail wc stat file man diff cmp comm cut paste column nl tac rev fold fmt expand
    unexpand pr numfmt tsort sort uniq od hexdump strings base64 md5sum sha1sum sha256sum grep egrep
    fgrep rg find jq awk gawk mawk nawk
""")
"""Programs whose operands must be readable paths."""
WRITERS = _names("mkdir touch rm rmdir cp mv tee sed")
"""Programs whose operands must be writable paths."""
KNOWN_BY_PATH = _names("rm rmdir cp mv tee")
"""Writers that are also checked as `/bin/rm`."""
ACCEPTED_EDITS = _names("mkdir touch rm rmdir cp")
_GREP_VALUES = "-e --regexp -m --max-count -A -B -C --context --include --exclude"
NOT_PATHS = {
    "cut": "-d -f -b -c --delimiter",
    "paste": "-d -sd --delimiters",
    "column": "-s -o -c --separator",
    "rg": f"{_GREP_VALUES} -g --glob -t --type -T --type-not --max-depth -r --replace",
    "jq": "--arg --argjson --indent",
    "sed": "-e --expression",
    **dict.fromkeys(("grep", "egrep", "fgrep", "git grep"), _GREP_VALUES),
    **dict.fromkeys(AWKS, "-F -v"),
}
"""HookOptions whose value is not taken for a path."""
SCRIPT_FIRST = AWKS | {"grep", "egrep", "fgrep", "git grep", "rg", "jq", "sed"}
"""Programs whose first operand is a pattern or script, unless an option gave one."""
PROTECTED_NAMES = _names("""
    .git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn .gitconfig .gitmodules
    .bashrc .bash_profile .zshrc .zprofile .profile .envrc .ripgreprc .npmrc .mcp.json .claude.json
    .pre-commit-config.yaml
""")
STREAMS = _names("/dev/null /dev/stdout /dev/stderr /dev/tty")
"""What tee may write to."""
LONGEST_FOLDER = 1024
"""Not measured: a longer folder is not followed, since each path below it would repeat it."""
GIT_STRUCTURE = _names("HEAD objects refs hooks")

CODE_RUNNERS = _names("""
    python node deno tsx ruby perl php lua npx pnpx bunx bun bash sh zsh fish dash pwsh osascript
    ssh eval exec env xargs sudo doas su timeout nice
""") | {
    *("npm run", "yarn run", "pnpm run", "bun run", "deno run", "bun x"),
    *("npm exec", "pnpm exec", "pnpm dlx", "yarn dlx"),
}
"""Auto mode ignores an allow rule that does not say which code one of these runs."""
PACKAGE_MANAGERS = _names("npm yarn pnpm")
"""Auto mode honours a wildcard right after these, although it covers their runners."""

_SITES = """
    agentskills.io angular.io asp.net blazor.net bun.sh claude.com/docs cloud.google.com
    code.claude.com cypress.io d3js.org dev.mysql.com devcenter.heroku.com developer.android.com
    developer.apple.com developer.mozilla.org doc.rust-lang.org docs.aws.amazon.com
    docs.djangoproject.com docs.flutter.dev docs.getdbt.com docs.netlify.com docs.oracle.com
    docs.python.org docs.spring.io docs.stripe.com docs.swift.org docs.unity.com
    docs.unrealengine.com dotnet.microsoft.com en.cppreference.com expressjs.com
    fastapi.tiangolo.com flask.palletsprojects.com getbootstrap.com git-scm.com
    github.com/anthropics go.dev/doc go.dev/ref gradle.org graphql.org hibernate.org
    httpd.apache.org huggingface.co/docs jestjs.io jquery.com jupyter.org keras.io kotlinlang.org
    kubernetes.io laravel.com learn.microsoft.com matplotlib.org maven.apache.org
    modelcontextprotocol.io nextjs.org nginx.org nodejs.org numpy.org pandas.pydata.org
    platform.claude.com prisma.io pytorch.org react.dev reactnative.dev reactrouter.com redis.io
    redux.js.org requests.readthedocs.io ruby-doc.org scikit-learn.org selenium.dev spark.apache.org
    symfony.com tailwindcss.com threejs.org tomcat.apache.org vercel.com/docs vuejs.org
    webpack.js.org wordpress.org/documentation www.ansible.com www.docker.com www.kaggle.com/docs
    www.mongodb.com www.php.net www.postgresql.org www.sqlite.org www.tensorflow.org
    www.terraform.io www.typescriptlang.org
"""
APPROVED_SITES = tuple(_SITES.split())
"""The hosts, some only below a path, that WebFetch reaches without a rule."""


def store_name(folder: str) -> str:
    """The name under which the client files the sessions that start in `folder`."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)
