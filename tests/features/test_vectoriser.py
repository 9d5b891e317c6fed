import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spamnb.features.texts import Texts, texts_of
from spamnb.features.vectoriser import vectorise, word_slots
from spamnb.mail import Document


def fields(texts):
    """The slots of the words, the opening, the headers and the markup."""
    bags = vectorise([texts])
    return [part.tolist() for part in np.split(bags.slots, bags.sizes[0].cumsum()[:-1])]


def salted(number, salt):
    number = (number + salt) % 2**32
    return number ^ number >> 15


def slot(number):
    return number * 0x85EBCA6B % 2**32 >> 10


def plain_slots(tokens, salt, reach):
    """The format's hash, a token at a time in Python's own integers."""
    sums = [sum(ord(c) * 0x9E3779B1**at for at, c in enumerate(token, 1)) for token in tokens]
    hashes = [salted(number, salt) for number in sums]
    pairs = [
        first * (0xC2B2AE35 + 2 * gap) + second
        for gap in range(1, reach + 1)
        for first, second in zip(hashes, hashes[gap:], strict=False)
    ]
    return sorted(set(map(slot, hashes + pairs)))


def test_the_hash_is_pinned_because_stored_models_depend_on_it():
    slots = word_slots("a free привет 免 !! 🎉").tolist()
    assert slots == [2047927, 910294, 1446382, 1027362, 1541521, 3698856]
    assert fields(Texts("hi you", 0, "To: a1", "text/html")) == [
        [2805883, 3487431, 3642186],
        [166162, 357393, 1779270, 2428581, 3649720],
        [1003019, 3357103, 3568086],
        [216608, 1083086, 1911015, 3295212, 3910617],
    ]


def test_every_field_matches_a_plain_computation():
    texts = Texts("win 免费 win 免!", 0, "To A7 x y", "text/html")
    data = f" {texts.content} ".encode()
    grams = [int.from_bytes(data[at : at + 4], "little") for at in range(len(data) - 3)]
    assert fields(texts) == [
        plain_slots(["win", "免", "费", "win", "免", "!"], 0x243F6A88, reach=1),
        sorted({slot(salted(gram, 0x13198A2E)) for gram in grams}),
        plain_slots(["To", "A0", "x", "y"], 0x03707344, reach=2),
        plain_slots(["text", "/", "html"], 0x299F31D0, reach=1),
    ]


TEXT = st.text("ab1 \n!é免🎉\0\ud800", max_size=6) | st.text(st.characters(), max_size=20)
DOCUMENT = st.builds(Document, TEXT, subject=TEXT, headers=TEXT, links=TEXT)


@settings(max_examples=40)
@given(st.lists(DOCUMENT, min_size=1, max_size=6), st.sampled_from([1, 1, 130]))
@example([Document(""), Document("a"), Document(""), Document("\udc80", headers="\udc80")], 200)
@example([Document("long words " * 900, headers="To: x\n" * 2000), Document("免")], 9)
def test_a_batch_gives_the_same_bags_as_each_document_alone(documents, copies):
    texts = [texts_of(document) for document in documents]
    alone = [vectorise([one]) for one in texts] * copies
    together = vectorise(texts * copies)
    assert np.array_equal(together.sizes, np.concatenate([bag.sizes for bag in alone]))
    assert np.array_equal(together.slots, np.concatenate([bag.slots for bag in alone]))


def test_headers_keep_addresses_whole_and_ignore_which_digits_they_hold():
    def slots(headers):
        return fields(Texts("", 0, headers))[2]

    assert len(slots("<ann.lee@example.com>")) == 1
    assert slots("Date: 12 May 2003") == slots("Date: 31 May 2026") != slots("Date: 31 Jan 2026")


def test_an_empty_document_has_no_features():
    assert fields(texts_of(Document(" \n"))) == [[], [], [], []]


def test_a_long_body_is_read_at_both_ends():
    content = texts_of(Document(f"First {'filler ' * 50_000} last", "Hello")).content
    assert content.startswith("hello\nfirst filler")
    assert content.endswith("last")
    assert len(content) < 20_000


@pytest.mark.parametrize("padding", [" ", "\n", "\u200b", "\u200c\xa0"])
def test_blank_padding_cannot_push_the_words_out_of_reach(padding):
    padded = f"hi {padding * 30_000} free cash {padding * 30_000} bye"
    assert texts_of(Document(padded)).content.split() == ["hi", "free", "cash", "bye"]
