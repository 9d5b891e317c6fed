import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.features.normalise import normalise


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("FR\0EE", "free"),
        ("Straße İSTANBUL", "strasse istanbul"),
        ("cafe\u0301 cafe\u200b\u0301", "café café"),
        ("f\u00adr\u200ce\u034fe\ufe0f\U000e0041\u2060\u202e", "free"),
        ("f\u0336r\u0336e\u0332e\u20dd", "free"),
        ("free\u00a0cash\u2800now", "free cash now"),
        ("ＦＲＥＥ 𝐟𝐫𝐞𝐞 𝕗𝕣𝕖𝕖 ⓕⓡⓔⓔ 🅕🅡🅔🅔 🅵🆁🅴🅴 ⒡⒭⒠⒠ ꜰʀᴇᴇ 🇫🇷🇪🇪", " ".join(["free"] * 9)),
        ("ǫᴜɪᴄᴋ ᴏғғᴇʀ", "quick offer"),
        ("РауРаl ΝΕW Μοney АМАZОN", "paypal new money amazon"),
        ("Ꭺpple lօgin", "apple login"),
        ("Бoльшaя cкидкa, Bыигрыш и coр", "большая скидка, выигрыш и сор"),
        ("Καλημέρa", "καλημέρα"),
        ("ｶﾞｲﾄﾞ，中文", "ガイド,中文"),
        ("\u1112\u1161\u11ab", "한"),
        ("lone\ud800", "lone"),
    ],
)
def test_disguises_read_as_the_plain_word(written, plain):
    assert normalise(written) == plain


@pytest.mark.parametrize(
    "text",
    [
        "Сор и роса, а у нас ёж. Новый iPhone, PDFфайл и SMS-рассылка",
        "Ο καιρός είναι καλός, 5 μm",
        "مرحباً، كيف حالك؟",
        "می\u200cخواهم",
        "नमस्ते, क्\u200dषमा कीजिए",
        "สวัสดีครับ น้ำ",
        "Tiếng Việt, ışık, don’t 🇫🇷",
    ],
)
def test_real_writing_survives(text):
    assert normalise(text) == unicodedata.normalize("NFKC", text).casefold()


@given(st.text("aAeEnoSßẞéÉǰ\u0301\u0323ﬁ½™ｶﾞか\u3099中ก\u0e33 ’\u1100\u1161", max_size=400))
def test_the_short_cuts_agree_with_unicode(text):
    expected = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    assert unicodedata.normalize("NFC", normalise(text)) == unicodedata.normalize("NFC", expected)
