import pytest
from model.examples import MESSAGES

from spamnb import Model


@pytest.fixture
def model(tmp_path):
    """A stored model that has learned the sample messages."""
    with Model.create(tmp_path / "mail.model") as created:
        created.learn_many(MESSAGES)
        yield created
