"""The commands that the client runs unprompted, as measured.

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


# Built in with these flags only. One that ends in `=` takes any value, and in `#` a number.
FLAGS = {
    "arch": "-h --help",
    "base64": "-b# -d -D -h -i= -w# --decode --help --ignore-garbage --version --wrap#",
    "date": """
        -d= -I -R -r= -u --date= --debug --help --iso-8601= --reference= --rfc-3339= --rfc-email
        --universal --utc --version
    """,
    "docker inspect": "-f= -s --format= --size --type=",
    "docker logs": "-f -n= -t --details --follow --since= --tail= --timestamps --until=",
    "fd": """
        -0 -1 -a -c= -d# -e= -E= -F -g -h -H -i -I -j# -L -o= -p -q -s -S= -t= -V --absolute-path
        --and= --base-directory= --batch-size# --case-sensitive --changed-before= --changed-within=
        --color= --exact-depth# --exclude= --extension= --fixed-strings --follow --format=
        --full-path --glob --help --hidden --hyperlink= --ignore-case --ignore-file=
        --max-buffer-time= --max-depth# --max-results# --min-depth# --no-ignore --no-ignore-parent
        --no-ignore-vcs --no-require-git --one-file-system --owner= --path-separator= --print0
        --prune --quiet --regex --search-path= --show-errors --size= --strip-cwd-prefix --threads#
        --type= --version
    """,
    "file": """
        -0 -b -c -F= -h -i -k -l -L -n -p -r -s -v --apple --brief --dereference --exclude-quiet=
        --exclude= --help --keep-going --list --mime --mime-encoding --mime-type --no-buffer
        --no-dereference --preserve-date --print0 --raw --separator= --special-files --version
    """,
    "git blame": """
        -C -e -f -l -L= -M -n -p -s -t -w --abbrev# --date= --ignore-rev= --ignore-revs-file=
        --incremental --line-porcelain --porcelain --root --score-debug --show-email --show-name
        --show-number --show-stats
    """,
    "git branch": """
        -a -i -l -r -v --abbrev# --all --color --column --contains= --ignore-case --list --merged
        --no-color --no-column --no-contains= --no-merged --points-at= --remotes --show-current
        --sort= --verbose
    """,
    "git cat-file": "-e -p -s -t --batch-check",
    "git config --get": """
        -z --bool --bool-or-int --default= --expiry-date --global --int --local --name-only --null
        --path --show-origin --show-scope --system --type= --worktree
    """,
    "git describe": """
        --abbrev# --always --broken --candidates# --contains --dirty --exact-match --exclude= --long
        --match= --tags
    """,
    "git diff": """
        -B -C -D -G= -l -M -O= -p -R -s -S= -u --abbrev# --binary --break-rewrites --cached --check
        --color --color-words --diff-algorithm= --diff-filter= --dirstat --exit-code --find-copies
        --find-copies-harder --find-renames --full-index --function-context --histogram
        --ignore-all-space --ignore-blank-lines --ignore-space-at-eol --ignore-space-change
        --inter-hunk-context# --irreversible-delete --minimal --name-only --name-status --no-color
        --no-ext-diff --no-index --no-renames --numstat --patch-with-stat --patience --pickaxe-all
        --pickaxe-regex --quiet --relative= --shortstat --staged --stat --summary --word-diff
        --word-diff-regex= --ws-error-highlight=
    """,
    "git for-each-ref": """
        --contains= --count# --format= --merged= --no-contains= --no-merged= --points-at= --sort=
    """,
    "git grep": """
        -A# -B# -c -C# -E -e= -F -G -h -H -i -l -L -n -o -P -q -v -w --after-context# --and
        --basic-regexp --before-context# --break --cached --color --context# --count
        --extended-regexp --files-with-matches --files-without-match --fixed-strings --full-name
        --heading --ignore-case --invert-match --line-number --max-depth# --no-color --no-index
        --not --only-matching --or --perl-regexp --quiet --recurse-submodules --threads# --untracked
        --word-regexp
    """,
    "git log": """
        -G= -n# -p -s -S= --abbrev-commit --after= --all --ancestry-path --author-date-order
        --author= --before= --boundary --branches --cherry-mark --cherry-pick --color --committer=
        --date-order --date= --decorate --dense --diff-filter= --first-parent --follow --format=
        --full-history --graph --grep= --left-right --max-count# --merges --name-only --name-status
        --no-color --no-decorate --no-ext-diff --no-max-parents --no-merges --no-min-parents
        --no-patch --no-walk --numstat --oneline --patch --pickaxe-all --pickaxe-regex --pretty=
        --relative-date --remotes --reverse --shortstat --simplify-merges --since= --skip# --source
        --sparse --stat --tags --topo-order --until= --walk-reflogs
    """,
    "git ls-files": """
        -c -d -f -i -k -m -o -s -t -u -v -x= -X= -z --abbrev# --cached --debug --deleted --directory
        --eol --error-unmatch --exclude-from= --exclude-per-directory= --exclude-standard --exclude=
        --full-name --ignored --killed --modified --no-empty-directory --others --recurse-submodules
        --stage --unmerged
    """,
    "git ls-remote": """
        -b -h -q -t --branches --exit-code --get-url --heads --quiet --refs --sort= --symref --tags
    """,
    "git merge-base": "--all --fork-point --independent --is-ancestor --octopus",
    "git reflog": """
        -n# --after= --all --author= --before= --branches --committer= --date= --decorate --graph
        --grep= --max-count# --no-decorate --oneline --relative-date --remotes --since= --tags
        --until=
    """,
    "git remote": "-v --verbose",
    "git remote show -n": "",
    "git rev-list": """
        -n# --abbrev# --abbrev-commit --after= --all --ancestry-path --author= --before= --branches
        --committer= --count --dense --first-parent --format= --full-history --graph --grep=
        --max-count# --max-parents# --merges --min-parents# --no-max-parents --no-merges
        --no-min-parents --oneline --pretty= --remotes --reverse --since= --skip# --source --sparse
        --tags --until= --walk-reflogs
    """,
    "git rev-parse": """
        --abbrev-ref --absolute-git-dir --git-common-dir --git-dir --is-bare-repository
        --is-inside-git-dir --is-inside-work-tree --is-shallow-repository --is-shallow-update
        --short= --show-cdup --show-prefix --show-toplevel --symbolic --symbolic-full-name --verify
    """,
    "git shortlog": """
        -c -e -n -s --after= --all --author= --before= --branches --committer --email --format=
        --group= --no-merges --numbered --remotes --since= --summary --tags --until=
    """,
    "git show": """
        -m -p -s --abbrev-commit --color --color-words --date= --decorate --diff-filter=
        --first-parent --format= --graph --name-only --name-status --no-color --no-decorate
        --no-ext-diff --no-patch --numstat --oneline --patch --pretty= --quiet --raw --relative-date
        --shortstat --stat --word-diff --word-diff-regex=
    """,
    "git stash list": """
        -n# --all --branches --date= --decorate --graph --max-count# --no-decorate --oneline
        --relative-date --remotes --tags
    """,
    "git stash show": """
        -p -s --abbrev# --color --diff-filter= --name-only --name-status --no-color --no-ext-diff
        --no-patch --numstat --patch --shortstat --stat --word-diff --word-diff-regex=
    """,
    "git status": """
        -b -M= -s -u= -v --ahead-behind --branch --column --find-renames= --ignore-submodules=
        --ignored --long --no-ahead-behind --no-column --no-renames --porcelain --renames --short
        --untracked-files= --verbose
    """,
    "git tag": """
        -i -l -n# --column --contains= --format= --ignore-case --list --merged= --no-column
        --no-contains= --no-merged= --points-at= --sort=
    """,
    "git worktree list": "-v --expire= --porcelain --verbose",
    "grep": """
        -a -A# -b -B# -c -C# -d= -D= -E -e= -F -f= -G -h -H -i -I -l -L -m# -n -o -P -q -r -R -s -T
        -u -U -v -V -w -x -z -Z --after-context# --basic-regexp --before-context# --binary
        --binary-files= --byte-offset --color= --colour= --context# --count --dereference-recursive
        --devices= --directories= --exclude-dir= --exclude-from= --exclude= --extended-regexp
        --file= --files-with-matches --files-without-match --fixed-strings --group-separator= --help
        --ignore-case --include= --initial-tab --invert-match --label= --line-buffered --line-number
        --line-regexp --max-count# --no-filename --no-group-separator --no-ignore-case --no-messages
        --null --null-data --only-matching --perl-regexp --quiet --recursive --regexp= --silent
        --text --version --with-filename --word-regexp
    """,
    "help": "-d",
    "hostname": """
        -a -A -d -f -h -i -I -s -v -V --alias --all-fqdns --all-ip-addresses --domain --fqdn --help
        --ip-address --long --short --version
    """,
    "lsof": """
        -a -A= -b -C -c= -d= -E -e= -F -g -h -H -i -K -k= -l -L -n -N -o -O -P -p= -Q -r -R -s -S -t
        -T -U -u= -v -V -x -X
    """,
    "man": "-a -d -f -h -k -s= -S= -w --all --apropos --whatis",
    "md5sum": """
        -b -c -t -w -z --binary --check --help --ignore-missing --quiet --status --strict --tag
        --text --version --warn --zero
    """,
    "netstat": "-a -f= -g -i -I= -l -L -m -n -r -s -v",
    "pgrep": """
        -a -c -d= -f -F= -g= -G= -i -l -L -n -o -O= -P= -r= -s= -t= -u= -U= -v -V -w -x --count
        --delimiter= --euid= --exact --full --group= --help --ignore-case --inverse --lightweight
        --list-full --list-name --logpidfile --newest --ns= --nslist= --older= --oldest --parent=
        --pgroup= --pidfile= --runstates= --session= --terminal= --uid= --version
    """,
    "ps": """
        -a -A -c -C= -d -e -f -F -g= -G= -H -j -l -L -m -N -n= -p= -q= -s= -T -t= -u= -U= -V -w -y
        --deselect --forest --headers --help --no-headers --pid= --quick-pid= --sid= --sort= --tty=
        --user= --version --width#
    """,
    "rg": """
        -a -A# -B# -c -C# -d# -e= -F -f= -g= -h -H -i -l -L -m# -n -o -q -S -t= -T= -u -v -w
        --after-context# --before-context# --color= --column --context# --count --debug
        --files-with-matches --files-without-match --fixed-strings --follow --glob= --heading --help
        --hidden --ignore-case --invert-match --json --line-number --max-count# --max-depth#
        --no-heading --no-ignore --only-matching --quiet --regexp= --smart-case --stats --text
        --type-list --type-not= --type= --version --word-regexp
    """,
    "sort": """
        -b -c -C -d -f -g -h -i -k= -m -M -n -r -R -s -S= -t= -u -V -z --batch-size# --buffer-size=
        --check --dictionary-order --field-separator= --general-numeric-sort --help
        --human-numeric-sort --ignore-case --ignore-leading-blanks --ignore-nonprinting --key=
        --merge --month-sort --numeric-sort --parallel# --random-sort --reverse --sort= --stable
        --unique --version --version-sort --zero-terminated
    """,
    "ss": """
        -0 -4 -6 -a -A= -b -d -e -E -f= -h -H -i -l -m -M -n -o -O -p -s -S -t -u -V -w -x -z -Z
        --all --bpf --cgroup --context --contexts --dccp --events --extended --family= --help
        --inet-sockopt --info --ipv4 --ipv6 --listening --memory --mptcp --no-header --numeric
        --oneline --options --packet --processes --query= --raw --sctp --socket= --summary --tcp
        --tipc --tipcinfo --tos --udp --unix --version --vsock
    """,
    "tput": "-T= -V -x",
    "tree": """
        -a -A -c -C -d -D -f -F -g -h -H= -i -I= -J -l -L# -n -N -p -P= -q -Q -r -s -S -t -T= -u -U
        -v -x -X --charset= --device --dirsfirst --du --fflinks --filelimit# --filesfirst --fromfile
        --fromtabfile --gitfile= --gitignore --help --hintro= --houtro= --ignore-case --info
        --infofile= --inodes --matchdirs --metafirst --nolinks --noreport --prune --si --sort=
        --timefmt= --version
    """,
    "which": "-a -p -s -v -V -w",
    "xargs": "-0 -d= -E= -I= -L# -n# -P# -r -t -x",
}
ALIASES = {
    "egrep": "grep",
    "fgrep": "grep",
    "fdfind": "fd",
    "sha1sum": "md5sum",
    "sha256sum": "md5sum",
}
