import pytest

from spamnb.mail import Document, decode, is_message, parse


@pytest.mark.parametrize(
    "text",
    [
        "",
        "URGENT: you won",
        "URGENT: you won\nCall: 555 0100\n\nToday only",
        "Status: delivered to your door",
        "Received: your payment of $50",
        "To: bob@example.com please call",
        "From: Mum. Call me",
        "Date: tomorrow\nTo: everyone",
        "From next week\nnote: we start at nine",
        "From 10:00 to 11:00 on Monday\nBring slides",
        "https://example.com/win",
        "see <meta charset=iso-2022-kr> in the café's page",
    ],
)
def test_text_is_not_taken_for_a_header(text):
    assert parse(text) == parse(text.encode()) == Document(text)
    assert not is_message(text.encode())


@pytest.mark.parametrize(
    "body",
    [
        "call me\n",
        "note: call me\nthanks",
        "note: call me\n\nthanks",
        "to: all\nhello",
        " indented\nmore",
    ],
)
def test_a_subject_followed_at_once_by_the_body_loses_no_words(body):
    document = parse("Subject: Lunch\n" + body)
    assert (document.subject, document.body) == ("Lunch", body)


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("你好", "utf-16-le", "UTF-16"),
        ("Hi", "utf-16-le", "unicode"),
        ("日本語", "iso-2022-jp", "iso-2022-jp"),
    ],
)
def test_seven_bit_bytes_are_not_always_ascii(text, encoding, label):
    assert text.encode(encoding).isascii()
    assert decode(text.encode(encoding), label) == text


def test_a_real_header_needs_no_blank_line_after_it():
    document = parse("From: a@example.com\nSubject: Lunch\nsee you there\n")
    assert (document.subject, document.body) == ("Lunch", "see you there\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("header", ["", "Subject: Prize\r\n\r\n"])
def test_text_as_editors_save_it(encoding, header):
    mark = "\ufeff" * encoding.startswith("utf-16")
    document = parse(f"{mark}{header}Win £500\r\nat the café\r\n".encode(encoding))
    assert document.body == "Win £500\nat the café\n"


@pytest.mark.parametrize(("encoding", "body"), [("8bit", "café"), ("quoted-printable", "caf=E9")])
def test_a_string_is_not_decoded_twice(encoding, body):
    document = parse(
        "Subject: Zoë\nContent-Type: text/plain; charset=iso-8859-1\n"
        f"Content-Transfer-Encoding: {encoding}\n\n{body}"
    )
    assert (document.subject, document.body) == ("Zoë", "café")


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("優惠代開發票", "gbk", "gb2312"),
        ("똠방각하", "cp949", "ks_c_5601-1987"),
        ("สวัสดี…", "cp874", "tis-620"),
        ("“5 €”", "cp1252", "iso-8859-1"),
        ("café", "utf-8", "x-unknown"),
        ("win £500 now", "cp1252", None),
        ("本公司长期代开发票，价格优惠", "gbk", None),
        ("Скидка только сегодня", "cp1251", None),
    ],
)
def test_labels_are_hints(text, encoding, label):
    assert decode(text.encode(encoding), label) == text
