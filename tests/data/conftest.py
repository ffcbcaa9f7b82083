import pytest
from support import TINY


@pytest.fixture
def refusal(tlrun, tmp_path):
    """The message of a run that must stop before it writes anything."""

    def command(*words):
        done = tlrun(*words, *TINY)
        assert done.status == 2, done.stdout
        assert not done.runs
        return done.stderr

    return command
