import json

from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.hook_entry import Launch, group_for, installed_trust, launch_of
from optimizer.agents.claude.settings import Scope, parse_settings
from optimizer.catalog import Grade


def settings(scope, *launches, **more):
    data = {"hooks": {"PreToolUse": list(map(group_for, launches))}, **more}
    return parse_settings(json.dumps(data).encode(), "settings.json", scope)


def test_an_entry_of_the_first_release_is_still_read():
    command = (
        "exec /v/python -I -S -c 'import sys; sys.path.append(sys.argv.pop(1)); "
        "from optimizer.hook.main import main; main()' /v/lib --trust edit --guard off"
    )
    launch = Launch("/v/python", "/v/lib", ("--trust", "edit", "--guard", "off"))
    assert launch_of({"command": command}) == launch
    assert (launch.options.trust, launch.options.guard) == ("edit", "off")


@given(st.text(), st.text(), st.lists(st.text(), max_size=4))
def test_any_entry_is_recognised_again(python, folder, words):
    launch = Launch(python, folder, tuple(words))
    assert launch_of(group_for(launch)["hooks"][0]) == launch


def test_other_hooks_are_not_taken_for_ours():
    for hook in (None, {}, {"command": 3}, {"command": "'"}, {"command": "permopt hook status"}):
        assert launch_of(hook) is None


def test_installed_trust_is_the_highest_that_is_in_force():
    read, edit = Launch.here("--trust", "read"), Launch.here("--trust", "edit")
    user = settings(Scope.USER, read)
    assert installed_trust([settings(Scope.USER)]) is None
    assert installed_trust([settings(Scope.LOCAL, edit), user]) is Grade.EDIT
    gone = settings(Scope.LOCAL, edit._replace(python="/gone"))
    assert installed_trust([gone, user]) is Grade.READ
    for obstacle in (
        settings(Scope.LOCAL, disableAllHooks=True),
        settings(Scope.MANAGED, allowManagedHooksOnly=True),
        parse_settings(b"{,", "broken.json"),
    ):
        assert installed_trust([obstacle, user]) is None
