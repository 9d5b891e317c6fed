import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from delivery.harness import Daemon, train


@pytest.fixture(scope="session")
def trained_model(tmp_path_factory):
    """Shared between tests, so never to be taught."""
    return train(tmp_path_factory.mktemp("trained") / "mail.model")


@pytest.fixture
def model(trained_model, tmp_path):
    return Path(shutil.copy(trained_model, tmp_path / "mail.model"))


@pytest.fixture
def folder():
    """Short enough for a socket's path, and open to the users that mail servers run as."""
    with tempfile.TemporaryDirectory(prefix="spamnb-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def serve(folder):
    """Start a daemon on the test's socket, with these further arguments."""
    with ExitStack() as stack:
        yield lambda *more: stack.enter_context(Daemon("--socket", folder / "spamd.sock", *more))


@pytest.fixture(scope="session")
def daemon(trained_model):
    """Shared between tests, so never to be taught."""
    with (
        tempfile.TemporaryDirectory(prefix="spamnb-") as name,
        Daemon("--socket", f"{name}/spamd.sock", "--model", trained_model) as running,
    ):
        yield running
