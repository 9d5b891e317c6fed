import json
import subprocess
import sys

import pytest
from support import ROOT, json_rows


@pytest.mark.servers
def test_the_peers_learn_the_same_stream_as_spamnb(table, invent):
    # With no blank line after the subject, bogofilter would take the body for a header.
    rows = [(label, f"Subject: hello\n{text}") for label, text in invent(["ham", "spam"], 40, 6)]
    source = table(rows)
    command = [sys.executable, ROOT / "scripts/compare_peers.py", source, "--json"]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    figures = {row["filter"]: row for row in map(json.loads, output.splitlines())}

    (ours,) = json_rows("evaluate", source, "--online")
    assert list(figures) == ["spamnb", "bogofilter", "crm114"]
    assert figures["spamnb"]["one_minus_roca_percent"] == ours["one_minus_roca_percent"]
    for peer in ("bogofilter", "crm114"):
        assert figures[peer]["error"]["total"] == 80
        assert figures[peer]["one_minus_roca_percent"] < 15
