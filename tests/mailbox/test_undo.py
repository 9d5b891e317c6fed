from maildirs import run, snapshot, spam


def test_undo_puts_back_the_last_run_that_moved_anything(box):
    earlier = box.sorted_spam()
    date = box.deliver(raw := spam(), flags="Pa", age=900).stat().st_mtime_ns
    (box.root / "dovecot-keywords").write_text("0 $label1\n")
    box.filter()
    box.filter()
    assert "Put back 1." in box.undo().stdout
    assert (box.folders_of(earlier), box.folders_of(raw)) == ([".Junk"], [""])
    assert box.find(raw).name.endswith(":2,Pa")
    assert box.find(raw).stat().st_mtime_ns == date
    assert box.undo().stdout == "Nothing to undo.\n"


def test_restored_mail_is_left_alone_and_teaches_nothing_until_it_moves(box):
    raw = box.sorted_spam()
    box.undo()
    assert box.moved() == box.moved("--all") == []
    assert box.lesson(raw) is None
    box.move(box.find(raw), ".Junk")
    box.filter()
    assert box.lesson(raw) == "spam"


def test_undo_finds_renamed_mail_and_counts_what_has_gone(box):
    read, resynced, deleted, trashed = mail = [spam() for _ in range(4)]
    for raw in mail:
        box.deliver(raw)
    box.filter()
    box.flag(box.find(read), "S")
    box.move(box.find(resynced), ".Junk")
    box.find(deleted).unlink()
    box.move(box.find(trashed), ".Trash")
    assert "Put back 2; 2 had already left Junk." in box.undo().stdout
    assert set(box.contents("")) == {read, resynced}
    assert box.find(read).name.endswith(":2,S")


def test_undo_follows_the_mailbox_to_another_path(box, tmp_path):
    raw = box.sorted_spam()
    box.root = box.root.rename(tmp_path / "elsewhere")
    (tmp_path / "link").symlink_to(box.root)
    run("undo", tmp_path / "link")
    assert box.folders_of(raw) == [""]


def test_a_dry_run_and_an_unsorted_mailbox_are_left_as_they_are(box):
    before = snapshot(box.root)
    assert box.undo().stdout == "Nothing to undo.\n"
    assert snapshot(box.root) == before
    box.sorted_spam()
    before = snapshot(box.root)
    assert "would put back 1" in box.undo("--dry-run").stdout
    assert snapshot(box.root) == before
