"""Every alias of an operation has its tier."""

import pytest

from optimizer import classify

RED = """git push origin main -f; git clean -fd; git branch --force a; git checkout HEAD -- f
find . -delete; find . -exec rm {} +; sed -i s/a/b/ f; ast-grep -p a --rewrite b; git reset --merge
npm unpublish a; cargo yank a; dd if=a of=b; mkfs /dev/sdb; pip uninstall a; apt remove a
apt purge a; brew uninstall a"""
YELLOW = "git restore -S a; git restore --staged a; git clone a; gh pr create"
GREEN = (
    "git blame a; git shortlog; git tag -l; git stash list; git stash show; gh pr view; gh run list"
)


@pytest.mark.parametrize(("tier", "script"), [("red", RED), ("yellow", YELLOW), ("green", GREEN)])
def test_every_alias_has_its_tier(tier, script):
    assert [s.text for s in classify(script).segments if s.grade.tier != tier] == []
