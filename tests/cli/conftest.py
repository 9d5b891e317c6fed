import pytest
from model.examples import invented

from spamnb import Model


@pytest.fixture
def texts(tmp_path, monkeypatch):
    """Work in a folder with a model that SPAMNB_MODEL names, and a file for each verdict."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAMNB_MODEL", "mail.model")
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Model.create("mail.model") as model:
        model.learn_many(invented("ham", 60) + invented("spam", 60))
    texts = {label: invented(label, 1, seed=1, words=60)[0][0] for label in ["spam", "ham"]}
    for label, text in texts.items():
        (tmp_path / f"{label}.txt").write_text(text)
    return texts
