import pytest

from spamnb.features import bag_of_words
from spamnb.features.tokenizer import WORDS, join, tokenize


def tokens(text):
    _, starts, ends = tokenize(join([text]).points, WORDS)
    return [text[start - 1 : end - 1] for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("win $1,000 now!!!", "win $ 1 , 000 now !!!"),
        ("größe: naïve «café»", "größe : naïve « café »"),
        ("привет, мир", "привет , мир"),
        ("καλή μέρα", "καλή μέρα"),
        ("مرحبا، كيف حالك؟", "مرحبا ، كيف حالك ؟"),
        ("שלום עולם", "שלום עולם"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया ।"),
        ("免费领取iphone15。", "免 费 领 取 iphone15 。"),
        ("無料です", "無 料 で す"),
        ("무료 쿠폰", "무 료 쿠 폰"),
        ("ฟรี", "ฟ ร ี"),
        ("𠀀𠀁", "𠀀 𠀁"),
        ("hi🎉🎉", "hi 🎉 🎉"),
        ("a\tb\r\nc\xa0d\u3000e\0f", "a b c d e f"),
        ("", ""),
        (" \n", ""),
    ],
)
def test_words_in_any_script(text, expected):
    assert tokens(text) == expected.split()


def test_the_plain_bag_counts_words_whatever_their_case_or_place():
    bags = bag_of_words(["win WIN ｗｉｎ now", "", "now win"])
    assert (bags @ bags.T).toarray().tolist() == [[10, 0, 4], [0, 0, 0], [4, 0, 2]]
    assert bag_of_words([]).shape == (0, 2**22)
