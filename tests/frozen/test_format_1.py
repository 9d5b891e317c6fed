"""Models as release 1.0.0 stored them. Never remake these files: every release must pass as is."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, json_rows

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_keeps_its_scores(name, tmp_path):
    model = shutil.copy(HERE / name, tmp_path)
    assert json_rows("info", "--model", model)[0]["learned"] == EXPECTED[name]["learned"]
    rows = json_rows("classify", HERE / "messages", "--model", model)
    verdicts = {Path(r["source"]).name: [r["label"], r["score"], r["probability"]] for r in rows}
    expected = EXPECTED[name]["verdicts"]
    assert verdicts == {key: pytest.approx(value, abs=1e-3) for key, value in expected.items()}


def test_a_stored_model_recognises_and_forgets_what_it_learned(tmp_path):
    model = shutil.copy(HERE / "format-1-mail.model", tmp_path)
    arguments = HERE / "messages/learned-spam", "--model", model
    (before,) = json_rows("classify", *arguments)
    assert json_rows("train", "--spam", *arguments)[0]["unchanged"] == 1
    assert json_rows("forget", *arguments)[0]["forgotten"] == 1
    assert json_rows("classify", *arguments)[0]["score"] < before["score"] - 1


def test_the_starter_that_stored_models_name_is_unchanged():
    digest = hashlib.sha256((ROOT / "models/starter-1.npy").read_bytes()).hexdigest()
    assert digest == "28582c3299dfe9c8d6d9db858faf4ac098a9917b1c02628c10f2be87e22b1ada"
