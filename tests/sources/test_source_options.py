import pytest
from support import json_rows, spamnb

FROM = "From dana@example.com Tue Mar  3 09:15:00 2026\n"
MBOX = f"{FROM}Subject: One\n\nFirst\n\n{FROM}Subject: Two\n\nSecond\n"


def test_options_describe_a_table_that_cannot_be_guessed(tmp_path):
    path = tmp_path / "export.dat"
    path.write_bytes("да:приз:вам\nнет:обед:нам\n".encode("koi8-r"))
    options = "--delimiter : --encoding koi8-r --no-header --label-column 1 --spam-label да"
    rows = json_rows("inspect", path, *options.split(), "--text-column", 2, "--text-column", 3)
    assert [(row["label"], row["body"].split()) for row in rows] == [
        ("spam", ["приз", "вам"]),
        ("ham", ["обед", "нам"]),
    ]


@pytest.mark.parametrize(
    "option", ["--encoding=nonsense", "--encoding=cp850", "--encoding=hex", "--delimiter=ab"]
)
def test_an_option_that_would_be_ignored_is_refused(option):
    assert option.split("=")[0] in spamnb("inspect", "-", option, status=2).stderr


def test_standard_input_is_split_only_when_named_as_a_file():
    assert len(json_rows("inspect", "-", stdin=MBOX)) == 1
    assert len(json_rows("inspect", "/dev/stdin", stdin=MBOX)) == 2


def test_ambiguous_labels_teach_nothing(tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "table.model"
    table.write_text("label,text\n1,Win a prize\n0,See you soon\n")
    assert "--spam-label" in spamnb("train", table, "--model", model, status=1).stderr
    assert not model.exists()
    spamnb("train", table, "--model", model, "--spam-label", 1)
    assert json_rows("info", "--model", model)[0]["learned"] == {"spam": 1, "ham": 1}
