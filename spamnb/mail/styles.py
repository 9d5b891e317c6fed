"""The few CSS properties that decide whether text can be seen.

Whatever is not understood counts as visible: it is worse to lose a word than to read filler.
"""

import re
from functools import lru_cache

Colour = tuple[int, int, int]
Style = dict[str, bool | Colour | None]
"""`undisplayed`, `transparent`, `clipped`, `flat`, `displaced`, `invisible` and `tiny` are true or
false; `ink` and `paper` are colours, or None if set to something unknown. Unset keys are absent."""

WHITE = (255, 255, 255)
CLEAR = (-255, -255, -255)
_NAMED = {
    "white": WHITE, "black": (0, 0, 0), "red": (255, 0, 0), "blue": (0, 0, 255),
    "green": (0, 128, 0), "yellow": (255, 255, 0), "gray": (128, 128, 128), "grey": (128, 128, 128),
    "silver": (192, 192, 192), "navy": (0, 0, 128), "snow": (255, 250, 250),
    "ivory": (255, 255, 240), "whitesmoke": (245, 245, 245), "ghostwhite": (248, 248, 255),
    "teal": (0, 128, 128), "maroon": (128, 0, 0), "purple": (128, 0, 128), "olive": (128, 128, 0),
    "lime": (0, 255, 0), "aqua": (0, 255, 255), "fuchsia": (255, 0, 255), "orange": (255, 165, 0),
    "transparent": CLEAR,
}  # fmt: skip
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "%": 0.16}
_DECLARATION = re.compile(
    r";\s*+(color|background(?:-color|-image)?|font(?:-size)?|display|visibility|opacity"
    r"|overflow|(?:max-)?(?:height|width)|left|top|text-indent)\s*+:\s*+([^;!]*+)"
)
_LENGTH = re.compile(r"(-?(?:\d{1,9}\.?\d{,9}|\.\d{1,9}))([a-z%]*)")
COMMENT = r"(?s)/\*.*?(?:\*/|\Z)"
_LONGEST_STYLE = 2_000
_ALIKE = 10


def declared(css: str) -> Style:
    """Read a list of declarations. The result is shared, and must not be changed."""
    return _declared(css[-_LONGEST_STYLE:])


@lru_cache(maxsize=4096)
def _declared(css: str) -> Style:
    if "/*" in css:
        css = re.sub(COMMENT, "", css)
    style: Style = {}
    for name, value in _DECLARATION.findall(";" + css.lower()):
        style.update(_effect(name, value.rstrip()))
    if "image" in style:
        style["paper"] = None
    return style


@lru_cache(maxsize=4096)
def _effect(name: str, value: str) -> Style:
    if value in ("", "inherit", "unset"):
        return {}
    if name == "color":
        return {"ink": colour(value)}
    if name.startswith("background"):
        return _background(value)
    if name.startswith("font"):
        return _font(value)
    if name == "display":
        return {"undisplayed": value == "none"}
    if name == "visibility":
        return {"invisible": value in ("hidden", "collapse")}
    if name == "overflow":
        return {"clipped": value == "hidden"}
    return _geometry(name, value)


def _geometry(name: str, value: str) -> Style:
    length = _LENGTH.match(value)
    amount = float(length[1]) if length else 100
    if name == "opacity":
        return {"transparent": amount <= (5 if "%" in value else 0.05)}
    if name.endswith(("height", "width")):
        return {"flat": True} if amount <= 1 and value.endswith(("0", "px")) else {}
    return {"displaced": True} if amount <= -999 else {}


def _background(value: str) -> Style:
    if "url(" in value or "gradient(" in value:
        return {"image": True}
    paper = colour(value)
    return {} if paper == CLEAR or value == "none" else {"paper": paper}


def _font(value: str) -> Style:
    # In the `font` shorthand a bare number before the size is a weight.
    for word in value.partition("/")[0].split():
        length = _LENGTH.fullmatch(word)
        if length and not (word.isdigit() and len(word) == 3):
            amount, unit = float(length[1]), length[2]
            if 0 <= amount * _PIXELS.get(unit, 1_000) <= 2:
                return {"tiny": True}
            return {} if unit in ("em", "%") else {"tiny": False}
    return {"tiny": False}


def colour(value: str) -> Colour | None:
    return _colour(value.strip()[:_LONGEST_STYLE].lower())


@lru_cache(maxsize=1024)
def _colour(value: str) -> Colour | None:
    if digits := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", value):
        red, green, blue = bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2]))
        return red, green, blue
    if rgb := re.fullmatch(r"rgba?\(\s*(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})([^)]*)\)", value):
        alpha = rgb[4].strip(" ,/")
        if alpha in ("", "1", "1.0"):
            return int(rgb[1]), int(rgb[2]), int(rgb[3])
        return None if alpha.strip("0.%") else CLEAR
    return _NAMED.get(value)


def alike(ink: Colour, paper: Colour) -> bool:
    return max(abs(ink[0] - paper[0]), abs(ink[1] - paper[1]), abs(ink[2] - paper[2])) <= _ALIKE


def shade(colour: Colour) -> int:
    """A coarse brightness, which differs by at most one between colours that are alike."""
    return sum(colour) // (3 * _ALIKE)
