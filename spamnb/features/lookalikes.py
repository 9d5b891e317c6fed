"""Reads a word that mixes alphabets as the word it imitates. Other words are left alone."""

import re

_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff"
_GREEK = "\u0386\u0388-\u03f5\u03f7-\u03ff"
_CYRILLIC = "\u0400-\u0481\u048a-\u052f"
_OTHER = f"{_GREEK}{_CYRILLIC}\u0531-\u0556\u0561-\u0586\u13a0-\u13f5\u2c80-\u2ce3\ua4d0-\ua4f7"
_LETTER = f"[{_LATIN}{_OTHER}]"
_MIXED_WORD = re.compile(
    f"(?<!{_LETTER})((?:[{_LATIN}]++[{_OTHER}]|[{_OTHER}]++[{_LATIN}]){_LETTER}*+)"
)

# Capitals and small letters are listed apart, because Greek's Ν is an N but its ν is a v.
_IMITATIONS = {
    "a": "аАαΑᎪⲀꓮ",
    "b": "вВьЬΒβᏴᏏⲂꓐ",
    "c": "сСϲϹᏟⲤⲥꓚ",
    "d": "ԁԀᎠᏧꓓ",
    "e": "еЕєЄҽεΕᎬꓰ",
    "f": "ғҒϜϝꓝ",
    "g": "ԌԍցᏀᏳꓖ",
    "h": "һҺнНΗհᎻᏂⲎꓧ",
    "i": "іІӀιΙᎥⲒꓲ",
    "j": "јЈϳᎫꓙ",
    "k": "кКκΚᏦⲔꓗ",
    "l": "ӏԼᏞⳐꓡ",
    "m": "мМΜϺᎷⲘꓟ",
    "n": "пηΝոռⲚꓠ",
    "o": "оОοΟσօՕⲞⲟꓳ",
    "p": "рРρΡᏢⲢⲣꓑ",
    "q": "ԛԚզ",
    "r": "гᎡᏒⲅꓣ",
    "s": "ѕЅՏᏕᏚꓢ",
    "t": "тТτΤᎢⲦꓔ",
    "u": "υսՍꓴ",
    "v": "ѵѴνᏙꓦ",
    "w": "ԝԜѡωաᎳᏔꓪ",
    "x": "хХχΧⲬꓫ",
    "y": "уУүҮγΥᎩⲨꓬ",
    "z": "ΖᏃꓜ",
    "ë": "ёЁ",
    "ï": "їЇϊ",
    "ó": "ό",
    "á": "ά",
    "í": "ί",
}
_TO_LATIN = {ord(other): ord(latin) for latin, others in _IMITATIONS.items() for other in others}
_TO_CYRILLIC = str.maketrans("abcehikmnoprtuxyëï", "авсенікмпоргтихуёї")
_TO_GREEK = str.maketrans("abehikmnoptuvxyz", "αβεηικμνορτυνχυζ")
_ALPHABETS = [
    (_TO_LATIN, f"[{_LATIN}]+"),
    (_TO_CYRILLIC, f"[{_CYRILLIC}]+"),
    (_TO_GREEK, f"[{_GREEK}]{{3,}}"),  # Shorter ones are units, such as μm and kΩ.
]


def unmix(text: str) -> str:
    """Put each mixed word into one alphabet. If two would do, the text around it decides.

    >>> unmix("pаsswоrd"), unmix("cкидкa") == "скидка"
    ('password', True)
    """
    pieces = _MIXED_WORD.split(text)
    if len(pieces) == 1:
        return text
    alphabets = _ALPHABETS[1:] + _ALPHABETS[:1] if _is_mostly_foreign(text) else _ALPHABETS
    readings = {word: _read(word, alphabets) for word in set(pieces[1::2])}
    pieces[1::2] = [readings[word] for word in pieces[1::2]]
    return "".join(pieces)


def _is_mostly_foreign(text: str) -> bool:
    """Judge by the letters that cannot be a disguise, near the start of the text."""
    sample = text[:2_000]
    foreign = re.findall(f"[{_OTHER}]", sample.translate(_TO_LATIN))
    return len(foreign) > len(re.findall("[dfgjlqsvw]", sample))


def _read(word: str, alphabets: list[tuple[dict[int, int], str]]) -> str:
    for table, spelling in alphabets:
        if re.fullmatch(spelling, reading := word.translate(table)):
            return reading
    return word
