import shutil

import pytest
from maildirs import Box, maildir, train_model


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "mail.model"
    train_model(path)
    return path


@pytest.fixture
def model(trained, tmp_path):
    shutil.copytree(trained.parent, tmp_path / "models")
    return tmp_path / "models" / trained.name


@pytest.fixture
def box(model, tmp_path):
    return Box(maildir(tmp_path / "Maildir"), model)


@pytest.fixture
def tree(model, tmp_path):
    """A mailbox whose root is not a Maildir."""
    (tmp_path / "Mail").mkdir()
    return Box(tmp_path / "Mail", model)
