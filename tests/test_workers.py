"""Large jobs give the same answers however the work is shared out."""

import csv
import json
import random
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
from support import ROOT, SPAMNB, spamnb

# Long texts make enough work to start workers out of few rows.
ROWS, PADDING = 420, 90_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with open(ROOT / "corpora/sample-messages.csv", encoding="utf-8") as file:
        samples = list(csv.reader(file))[1:]
    chance = random.Random(0)
    with open(folder / "texts.jsonl", "w") as file:
        for number in range(ROWS):
            label, text = chance.choice(samples)
            row = {"label": label, "text": f"{text} {number} {'x' * PADDING}"}
            file.write(json.dumps(row) + "\n")
    return folder


def train_and_classify(source, model, *options):
    spamnb("train", source, "--model", model, *options)
    return changes(model), spamnb("classify", source, "--model", model, "--json", *options).stdout


def changes(model):
    with closing(sqlite3.connect(model)) as database:
        return database.execute("SELECT number, weights, features FROM changes").fetchall()


@pytest.fixture
def alone(folder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        lessons, verdicts = train_and_classify(folder / "texts.jsonl", tmp_path / "alone.model")
    assert lessons
    assert len(verdicts.splitlines()) == ROWS
    return lessons, verdicts


def test_workers_change_nothing(folder, tmp_path, alone):
    assert train_and_classify(folder / "texts.jsonl", tmp_path / "shared.model") == alone


@pytest.mark.parametrize(("job", "starts_workers"), [("small", False), ("large", True)])
def test_only_large_jobs_import_joblib(folder, monkeypatch, job, starts_workers):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    source = folder / "texts.jsonl" if job == "large" else ROOT / "corpora/sample-mailbox"
    assert ("joblib" in spamnb("classify", source).stderr) == starts_workers


def test_closing_the_pipe_stops_a_large_job_quietly(folder):
    command = f"{SPAMNB} classify texts.jsonl texts.jsonl --explain --json | head -n 1"
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert (len(done.stdout.splitlines()), done.stderr) == (1, "")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, which run in another folder than their client."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", port)
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=60))
        client.wait_for_workers(2, timeout=60)
        yield address, client, workers


@pytest.mark.servers
def test_a_cluster_gives_the_same_model_though_a_worker_is_killed(folder, tmp_path, alone, cluster):
    address, client, workers = cluster
    source, model = folder / "texts.jsonl", tmp_path / "cluster.model"
    pids = client.run(lambda: __import__("os").getpid())
    (victim,) = [name for name, pid in pids.items() if pid == workers[0].pid]
    command = [SPAMNB, "train", source, "--model", model, "--cluster", address]
    with subprocess.Popen(command) as training:
        while not client.processing()[victim]:
            assert training.poll() is None, "the worker was never given any work"
            time.sleep(0.002)
        workers[0].kill()
    assert training.returncode == 0
    verdicts = spamnb("classify", source, "--model", model, "--json", "--cluster", address).stdout
    assert (changes(model), verdicts) == alone


@pytest.mark.servers
def test_a_cluster_need_not_see_the_files(cluster, monkeypatch):
    monkeypatch.chdir(ROOT / "corpora")
    local = spamnb("classify", "sample-mailbox").stdout
    assert spamnb("classify", "sample-mailbox", "--cluster", cluster[0]).stdout == local


def test_a_bad_cluster_address_is_named():
    done = spamnb("classify", "--cluster", "nonsense://127.0.0.1:1", stdin="hello", status=1)
    assert "no Dask scheduler answers at nonsense://" in done.stderr
