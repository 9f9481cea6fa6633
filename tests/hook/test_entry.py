import json

from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.hook_entry import Launch, group_for, installed_options, launch_of
from optimizer.agents.claude.settings import Scope, parse_settings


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


def trusts(files):
    return [options.trust for options in installed_options(files)]


def test_only_the_hooks_that_the_client_runs_count_as_installed():
    read, edit = Launch.here("--trust", "read"), Launch.here("--trust", "edit")
    user = settings(Scope.USER, read)
    assert trusts([settings(Scope.USER)]) == []
    assert trusts([settings(Scope.LOCAL, edit), user]) == ["edit", "read"]
    assert trusts([settings(Scope.LOCAL, edit._replace(python="/gone")), user]) == ["read"]
    for obstacle in (
        settings(Scope.LOCAL, disableAllHooks=True),
        settings(Scope.MANAGED, allowManagedHooksOnly=True),
    ):
        assert trusts([obstacle, user]) == []
