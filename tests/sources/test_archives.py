import bz2
import gzip
import io
import lzma
import os
import tarfile
import threading
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamnb.errors import MessageError, SourceError
from spamnb.mail import MAX_MESSAGE_BYTES
from spamnb.sources import archives, read_labelled, read_sources

MAIL = b"From: dana@example.com\nSubject: Hello\n\nSome words.\n"
FROM = b"From dana@example.com Tue Mar  3 09:15:00 2026\n"
TABLE = b"label,text\nspam,Win a prize\nham,See you soon\n"


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return data.getvalue()


def tar_header(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.GNU_FORMAT)


def tarred(members, end=bytes(1024)):
    parts = (tar_header(n, len(c)) + c + bytes(-len(c) % 512) for n, c in members.items())
    return b"".join(parts) + end


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content, reader=read_sources):
        (tmp_path / name).write_bytes(content)
        return list(reader([name]))

    return read


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_anything_may_be_compressed(read, suffix, module):
    rows = read(f"a.csv.{suffix}", module.compress(TABLE), read_labelled)
    assert [(item.source, item.label) for item in rows] == [
        (f"a.csv.{suffix}:2", "spam"),
        (f"a.csv.{suffix}:3", "ham"),
    ]
    assert len(read(f"a.{suffix}", module.compress((FROM + MAIL) * 3))) == 3
    members = read(f"a.tar.{suffix}", module.compress(tarred({"b": MAIL, "a": b"hi"})))
    assert [item.read() for item in members] == [MAIL, b"hi"]


def test_nested_archives_are_read_in_place(read, tmp_path):
    inner = zipped({"rows": TABLE, "readme": b"About", "__MACOSX/._rows": b"\0"})
    items = read("a.tgz", gzip.compress(tarred({"../x/in.zip": inner, "/m.eml": MAIL})))
    assert [item.source for item in items] == [
        "a.tgz:x/in.zip:rows:2", "a.tgz:x/in.zip:rows:3", "a.tgz:m.eml",
    ]  # fmt: skip
    assert os.listdir(tmp_path) == ["a.tgz"]


@pytest.mark.parametrize(
    ("content", "count"),
    [(MAIL, 1), (TABLE, 2), (gzip.compress((FROM + MAIL) * 3), 3), (zipped({"a": TABLE}), 2)],
    ids=["message", "table", "mbox.gz", "zip"],
)
def test_a_pipe_is_read_once(tmp_path, content, count):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    items = list(read_sources([pipe]))
    assert len(items) == count
    assert all(item.content for item in items)


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a": MAIL})[:-30],
        gzip.compress(TABLE * 50)[:-12],
        tarred({"a": MAIL * 50})[:1024],
        tarred({"a": MAIL}, end=b""),
        tarred({"a": MAIL}, end=b"x" * 512 + tarred({"b": MAIL})),
        b"\xd0\xcf\x11\xe0 an old workbook",
    ],
    ids=range(6),
)
def test_damage_is_an_error_alone_and_one_refusal_among_others(read, content):
    with pytest.raises(SourceError, match=r"^bad: "):
        read("bad", content)
    bad, good = read("both.zip", zipped({"bad": content, "good": MAIL}))
    assert bad.problem
    assert good.read() == MAIL


def test_an_oversized_message_costs_only_itself(read):
    huge = MAIL + bytes(MAX_MESSAGE_BYTES)
    for name, content in [
        ("a.zip", zipped({"a": huge, "b": MAIL})),
        ("a.mbox", FROM + huge + b"\n" + FROM + MAIL),
    ]:
        refused, good = read(name, content)
        assert "limit of 64 MB" in refused.problem
        assert good.read().endswith(MAIL)
    with pytest.raises(MessageError, match="limit of 64 MB"):
        read("a.eml", huge)[0].read()


def test_expansion_is_refused_before_it_happens(read):
    good, *refused = read("a.tgz", gzip.compress(tarred({"a": MAIL}, tar_header("b", 1 << 40))))
    assert good.read() == MAIL
    assert "expands past the limit" in refused[-1].problem


def test_nesting_is_limited(read):
    content = MAIL
    for _ in range(5):
        content = zipped({"inner": content})
    assert read("five.zip", content)[0].read() == MAIL
    assert "5 levels" in read("six.zip", zipped({"inner": content}))[0].problem


def test_members_are_limited(read, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    items = read("a.tar", tarred(dict.fromkeys("abc", MAIL)))
    assert [item.problem for item in items] == [None, None, archives.TOO_MANY]


SEEDS = {
    "a.csv": TABLE,
    "a.jsonl": b'{"text": "Win a prize", "label": 1}\n',
    "a.mbox": (FROM + MAIL) * 2,
    "a.zip": zipped({"spam/a": MAIL, "b.csv": TABLE}),
    "a.tar": tarred({"index": b"ham a\n", "a": MAIL}),
    "a.gz": gzip.compress(TABLE, mtime=0),
}


@settings(max_examples=400)
@given(st.sampled_from(list(SEEDS)), st.integers(0, 1200), st.integers(0, 9), st.binary())
def test_any_bytes_give_items_or_a_clear_error(tmp_path_factory, name, at, cut, noise):
    path = tmp_path_factory.getbasetemp() / name
    at %= len(SEEDS[name])
    path.write_bytes(SEEDS[name][:at] + noise + SEEDS[name][at + cut :])
    try:
        outcomes = [item.source for item in read_sources([path])]
    except SourceError as error:
        outcomes = [str(error)]
    assert all(outcome.startswith(str(path)) for outcome in outcomes)


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.mbox.gz", FROM + MAIL, b"\n"),
        ("a.csv.gz", TABLE + b'ham,"A stray quote\n', b"\n"),
        ("a.csv.gz", TABLE, b",\r\n"),
    ],
    ids=["mbox", "open quote", "empty cells"],
)
def test_a_flood_of_empty_lines_is_refused(read, name, start, filler):
    flood = gzip.compress(filler * (1 << 22)) * 128
    assert "expands past the limit" in read(name, gzip.compress(start) + flood)[-1].problem


@pytest.mark.parametrize("empty", [b"\n", b",\r\n"])
def test_rows_keep_their_numbers_after_a_sheet_of_empty_ones(read, empty):
    gap = (1 << 22) // len(empty)
    items = read("a.csv", TABLE + empty * gap + b'ham,"Two\n\nparagraphs"\n')
    assert [(item.row, item.read()) for item in items] == [
        (2, "Win a prize"),
        (3, "See you soon"),
        (gap + 4, "Two\n\nparagraphs"),
    ]
