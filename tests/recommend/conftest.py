import pytest

from tests.support import calls


@pytest.fixture
def used(shop):
    """Calls that were made in the current project."""
    return lambda *commands, **fields: calls(*commands, root=shop, **fields)
