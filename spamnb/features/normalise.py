"""Reduces the many ways of writing a word to one. Stored models depend on every detail."""

import re
import unicodedata
from functools import lru_cache

_ASCII = bytes(range(128))
_CONTROLS = bytes([*range(9), *range(14, 28), 127])
_FOLD_ASCII = (
    bytes(range(256)).lower().translate(bytes.maketrans(b"\v\f\x1c\x1d\x1e\x1f", b" " * 6))
)

# Patterns are left for `re` to compile on first use, which ASCII text never reaches.
# In UTF-8: the common ideographs, and the planes that hold no letters. None of them ever changes.
_INERT = rb"[\xe4-\xe9]..(?:[\xe4-\xe9]..)*+|[\xf1\xf2\xf4]...|\xf3[^\xa0].."
_JOINERS = "\u200c\u200d"
_IDLE_JOINER = "(?<![\u0600-\u0dff])[\u200c\u200d]|[\u200c\u200d](?![\u0600-\u0dff])"
_SHORT_STRETCH = "(?s).{1,200}[\\W\u1160-\u11ff]{,30}"
_DECORATIVE_NAME = (
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE \w+|PARENTHESIZED) LATIN \w+ LETTER"
    r"|LATIN SMALL LETTER SCRIPT) ([A-Z])"
)
_FLAG_LETTERS = {chr(0x1F1E6 + at): chr(ord("a") + at) for at in range(26)}
_LONGER_THAN_A_FLAG = "[\U0001f1e6-\U0001f1ff]{3,}"
_CONFUSABLE_SCRIPTS = ("GREEK", "CYRILLIC", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")
_BLANKS = "\x85\u2800"
_IGNORED_RANGES = (
    (0x0332, 0x0338),  # Underlining and striking out.
    (0x034F, 0x034F),  # The grapheme joiner.
    (0x115F, 0x1160),  # Hangul fillers, here and below.
    (0x3164, 0x3164),
    (0xFFA0, 0xFFA0),
    (0x17B4, 0x17B5),  # Khmer's inherent vowels.
    (0x20D0, 0x20F0),  # Rings, boxes and keycaps around a character.
    (0x180B, 0x180F),  # Variation selectors, here and below.
    (0xFE00, 0xFE0F),
    (0xE0100, 0xE01EF),
)
_IGNORED = {chr(code) for first, last in _IGNORED_RANGES for code in range(first, last + 1)}


def normalise(text: str) -> str:
    """Apply NFKC and case folding, drop invisible characters, and read disguised letters.

    >>> normalise("ＦＲ\u200bEE 𝐜𝐚𝐬𝐡, ᴄʟᴀɪᴍ nоw")
    'free cash, claim now'
    """
    data = text.encode(errors="ignore").translate(_FOLD_ASCII, _CONTROLS)
    if text.isascii():
        return data.decode()
    # Most texts have few distinct characters that could change, and those decide what is done.
    rare = set(re.sub(_INERT, b"", data.translate(None, _ASCII)).decode())
    text = _simplify(data.decode(), rare)
    needs = set().union(*map(_needs, rare))
    if "composing" in needs:
        text = _compose(text)
    if "unmixing" in needs:
        from spamnb.features.lookalikes import unmix

        text = unmix(text)
    if "folding" in needs or "composing" in needs:
        text = text.casefold().replace("i\u0307", "i")  # The Turkish İ would keep a second dot.
    return text


def _simplify(text: str, rare: set[str]) -> str:
    changes = {character: plain for character in rare if (plain := _plain(character)) != character}
    if not rare.isdisjoint(_JOINERS) and any("\u0600" <= c <= "\u0dff" for c in rare):
        # Within Persian and Indic words, joiners are part of the spelling.
        text = re.sub(_IDLE_JOINER, "", text)
        changes = {c: plain for c, plain in changes.items() if c not in _JOINERS}
    if "ǫ" in rare and any("ᴀ" <= character <= "ᴢ" for character in changes):
        changes["ǫ"] = "q"  # The usual stand-in, since few fonts have a small capital Q.
    if not _FLAG_LETTERS.keys().isdisjoint(rare):
        letters = str.maketrans(_FLAG_LETTERS)
        text = re.sub(_LONGER_THAN_A_FLAG, lambda run: run[0].translate(letters), text)
    if len(changes) > 20:
        return text.translate(str.maketrans(changes))
    for character, plain in changes.items():
        text = text.replace(character, plain)
    return text


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character in _BLANKS:
        return " "
    if character in _IGNORED or unicodedata.category(character) in ("Cc", "Cf"):
        return ""
    name = unicodedata.name(character, "")
    if "LATIN" in name and (letter := re.fullmatch(_DECORATIVE_NAME, name)):
        return letter[1].lower()
    compatible = unicodedata.normalize("NFKC", character)
    return compatible if compatible == character else "".join(map(_plain, compatible))


@lru_cache(maxsize=8192)
def _needs(character: str) -> frozenset[str]:
    """Name the slower passes that a character calls for."""
    needs = set()
    for plain in _plain(character):
        if unicodedata.category(plain).startswith("M") or "\u1160" <= plain <= "\u11ff":
            needs.add("composing")
        if unicodedata.name(plain, "").startswith(_CONFUSABLE_SCRIPTS):
            needs.add("unmixing")
        if plain != plain.casefold():
            needs.add("folding")
    return frozenset(needs)


def _compose(text: str) -> str:
    # Sorting a run of marks takes quadratic time, so no call sees a long one.
    stretches = re.findall(_SHORT_STRETCH, text)
    return "".join([unicodedata.normalize("NFC", stretch) for stretch in stretches])
