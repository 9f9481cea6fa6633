import re
import shutil
import subprocess

import pytest

from optimizer.errors import PermoptError

DEPLOYING = [
    "test: a\na: | b\nb:\n\t@-deploy now",
    "test: a\ntest: b\na:\nb: test ; deploy now",
    "test:;X=1 true '#'; deploy now",
    "test::\n\ttrue\ntest::\n\tdeploy now",
    "a test b:\n\n# why\n\t-deploy now",
    "test: \\\n  a\na:\n\tdeploy now",
    "A = $(B) now\nB := deploy\ntest:\n\t${A}",
    "A := deploy\nB := $(A)\nA := echo\ntest:\n\t$(B) now",
    "A ?= deploy\nA += now # why\ntest:\n\t$(SUDO) $(A)",
    "Q = @\ntest:\n\t$(Q)deploy now",
    "ifndef X\nA = deploy\nelse\nA = echo\nendif\nifdef X\nB = x\nelse\nB = now\nendif\n"
    "test:\n\t$(A) $(B)",
    "test:\nifdef X\n\ttrue\nelse\n\tdeploy now\nendif",
    "test:\n\t$(if a,$(if ,true,deploy now),false)",
    "test: A = deploy\ntest:\n\t$(A) now",
    "define run\n@true\n@$(1) now\nendef\ntest:\n\t$(call run,deploy)",
    "define rule\n$(1):\n\tdeploy $$@\nendef\ntest: now\n$(foreach n,now,$(eval $(call rule,$n)))",
    "test: ship-now\nship-%:\n\tdeploy $*",
    "A = now\ntest: $(A:%=ship-%)\n$(addprefix ship-,$(A)): ship-%:\n\tdeploy $*",
    "test: a.b\n%.b: %.c\n\ttrue\n%.c:\n\tdeploy now",
    "test: now\n\tdeploy $<\nnow:",
    "test: a\n.DEFAULT:\n\tdeploy now",
    ".SUFFIXES: .a .b\ntest: x.b\nx.a:\n.a.b:\n\tdeploy now",
    ".SECONDEXPANSION:\ntest: $$(LATER)\nLATER = a\na:\n\tdeploy now",
    ".RECIPEPREFIX = >\ntest:\n>deploy now",
    "test: a\ninclude mk/*.mk\n-include missing.mk",
]


@pytest.mark.parametrize("makefile", DEPLOYING)
def test_a_deploy_is_seen_wherever_make_would_run_it(texts, root, makefile):
    found = texts("make", "test", {"Makefile": makefile + "\n", "mk/a.mk": "a:\n\tdeploy now\n"})
    assert "deploy now" in re.split(r"\s*[;\n]\s*", "\n".join(found).strip())
    if shutil.which("make"):
        dry_run = subprocess.run(["make", "-n", "test"], cwd=root, capture_output=True, text=True)
        assert "deploy now" in dry_run.stdout


@pytest.mark.parametrize(
    ("makefile", "name", "expected"),
    [
        (".PHONY: b\na:\n\tone\nb:\n\ttwo", "", ["one"]),
        ("a:\n\tone\n.DEFAULT_GOAL := b\nb:\n\ttwo", "", ["two"]),
        ("a:\n\t$(MAKE) b $$HOME\nb:\n\ttwo", "a", ["make b $HOME"]),
        ("a:\n\tone \\\n\t  -x\n\ttwo", "a", ["one \\\n  -x", "two"]),
        (".ONESHELL:\na:\n\t@cd x\n\ttwo", "a", ["cd x\ntwo"]),
        ("A := $(shell one)\nB != two\nC = $(shell unused)\na:", "a", ["one", "two"]),
        ("export A = $(shell one)\nifeq ($(shell two),)\nendif\na:", "a", ["one", "two"]),
        ("GO = $(shell which go)\na:\n\t$(GO) vet", "a", ["which go", "go vet"]),
        ("include x.mk\na:\nx.mk:\n\tfetch", "a", ["fetch"]),
        ("A = $(A) x\na:\n\t$(A)", "a", ["x"]),
        ("%: %.in\n\tone", "a", ["one"]),
        (".PHONY: a\na:\n%:\n\tone", "a", []),
    ],
)
def test_steps(texts, makefile, name, expected):
    assert texts("make", name, {"Makefile": makefile}) == expected


def test_runaway_expansion_is_refused(texts):
    doubling = "".join(f"V{n + 1} := $(V{n})$(V{n})\n" for n in range(60))
    with pytest.raises(PermoptError, match="too much"):
        texts("make", "a", {"Makefile": f"V0 = x\n{doubling}a:\n"})
