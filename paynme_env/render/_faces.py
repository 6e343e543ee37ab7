"""Playing cards, drawn from polygons and Pillow's own font.

Each is drawn once, large, on a card 100 units wide and 140 high, and shrunk to the size in use.
"""

import functools
import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paynme_env import cards
from paynme_env.render._scene import FACE_DOWN

Colour = tuple[int, int, int]
Points = list[tuple[float, float]]

WIDTH, HEIGHT = 100, 140
_ZOOM = 4
RED, BLACK, GOLD, BLUE = (200, 24, 40), (24, 24, 32), (240, 190, 50), (36, 70, 150)
WHITE, WILD_PAPER, _EDGE = (252, 252, 248), (255, 236, 160), (110, 110, 110)
SKIN, AMBER, PALE_BLUE = (250, 220, 184), (205, 120, 0), (130, 160, 215)


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _around(count: int) -> Iterable[float]:
    return (2 * math.pi * step / count for step in range(count))


def _disc(x: float, y: float, radius: float) -> Points:
    return [(x + radius * math.sin(t), y + radius * math.cos(t)) for t in _around(36)]


def _box(left: float, top: float, right: float, bottom: float) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _mirrored(half: Points, axis: float = 0) -> Points:
    return half + [(2 * axis - x, y) for x, y in reversed(half)]


def _curve(*controls: tuple[float, float]) -> Points:
    """A cubic Bézier curve."""
    t = np.linspace(0, 1, 13)
    weights = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1)
    return [(x, y) for x, y in weights @ np.array(controls)]


# Shapes that fill the square from -1 to 1, with y downwards.
_HEART = _mirrored(
    _curve((0, -0.45), (0.15, -1.15), (0.95, -1.1), (0.95, -0.35))
    + _curve((0.95, -0.35), (0.95, 0.15), (0.3, 0.5), (0, 1))
)
_STEM = _mirrored(_curve((0.05, 0), (0.05, 0.6), (0.15, 0.85), (0.4, 1)))
_SUITS = (
    [[(x * 0.95, -0.2 - 0.83 * y) for x, y in _HEART], _STEM],
    [_HEART],
    [_mirrored([(0, -1.05), (0.36, -0.48), (0.8, 0), (0.36, 0.48), (0, 1.05)])],
    [
        _disc(0, -0.55, 0.45),
        *(_disc(x, 0.2, 0.45) for x in (-0.53, 0.53)),
        _disc(0, 0, 0.25),
        _STEM,
    ],
)
_STAR = [
    [
        (math.sin(t) * (0.45 if i % 2 else 1.1), -math.cos(t) * (0.45 if i % 2 else 1.1))
        for i, t in enumerate(_around(10))
    ]
]
# For the ranks 2 to 10: the heights of the pips in the two side columns, and in the middle one.
_PIPS = (
    ((), (28, 112)),
    ((), (28, 70, 112)),
    ((28, 112), ()),
    ((28, 112), (70,)),
    ((28, 70, 112), ()),
    ((28, 70, 112), (49,)),
    ((28, 70, 112), (49, 91)),
    ((28, 56, 84, 112), (70,)),
    ((28, 56, 84, 112), (42, 98)),
)
_HEADGEAR: dict[int, Points] = {  # the left half, for the jack, the queen and the king
    10: [(50, 22), (40, 23), (35, 29), (39, 34)],
    11: [(50, 20), (47, 27), (43, 23), (42, 29), (37, 26), (41, 34)],
    12: [(50, 17), (45, 27), (37, 19), (40, 34)],
}


class _Pen:
    """Draws on a clear layer as large as a card, in the card's units."""

    def __init__(self) -> None:
        self.image = Image.new("RGBA", (WIDTH * _ZOOM, HEIGHT * _ZOOM))
        self._draw = ImageDraw.Draw(self.image)

    def fill(self, points: Points, colour: Colour | None, edge: Colour | None = None) -> None:
        self._draw.polygon([(x * _ZOOM, y * _ZOOM) for x, y in points], colour, edge, _ZOOM // 2)

    def shape(self, parts: list[Points], x: float, y: float, size: float, colour: Colour) -> None:
        """A negative size turns the shape upside down."""
        for part in parts:
            self.fill([(x + size * dx, y + size * dy) for dx, dy in part], colour)

    def write(self, text: str, x: float, y: float, size: int, colour: Colour) -> None:
        place, face = (x * _ZOOM, y * _ZOOM), font(size * _ZOOM)
        self._draw.text(place, text, colour, face, "mm", stroke_width=size * _ZOOM // 36)

    def paper(self, colour: Colour, edge: Colour, margin: int = 0) -> None:
        box = [side * _ZOOM for side in (margin, margin, WIDTH - margin, HEIGHT - margin)]
        self._draw.rounded_rectangle(box, (8 - margin) * _ZOOM, colour, edge, 3 * _ZOOM // 2)

    def both_ends(self, layer: "_Pen") -> None:
        self.image.alpha_composite(layer.image)
        self.image.alpha_composite(layer.image.rotate(180))


def _head(pen: _Pen, y: float) -> None:
    pen.fill(_disc(50, y, 9.5), SKIN, BLACK)
    for x in (46, 54):
        pen.fill(_disc(x, y - 1, 1.2), BLACK)
    pen.fill(_mirrored([(50, y + 4), (46.5, y + 3.5), (50, y + 6)], 50), RED)


def _court(pen: _Pen, rank: int, ink: Colour) -> None:
    """The upper half of a jack, a queen or a king."""
    robe, trim = (RED, BLUE) if ink == RED else (BLUE, RED)
    pen.fill(_box(28, 14, 72, 126), None, ink)
    hair = {10: 44, 11: 58, 12: 49}[rank]
    pen.fill(_mirrored([(50, 50), (38, 53), (29, 61), (29, 70)], 50), robe)
    pen.fill(_mirrored([(41, 32), (37, 39), (35, hair), (44, hair)], 50), AMBER)
    pen.fill(_mirrored([(43, 56), (45, 70)], 50), WHITE if rank == 11 else GOLD)
    pen.fill(_mirrored([(46, 48), (45.5, 53), (42, 56), (50, 60)], 50), SKIN)
    pen.fill(_mirrored([(50, 61), (47, 65.5), (50, 70)], 50), trim)
    _head(pen, 41)
    if rank == 12:
        pen.fill(_mirrored([(50, 48), (41, 44), (43, 53), (50, 58)], 50), WHITE, BLACK)
    pen.fill(_mirrored(_HEADGEAR[rank], 50), trim if rank == 10 else GOLD, BLACK)


def _jester(pen: _Pen) -> None:
    pen.fill(_mirrored([(50, 82), (38, 84), (28, 102), (42, 96), (50, 110)], 50), BLUE)
    pen.fill([(40, 70), (29, 48), (52, 62), (52, 70)], RED)
    pen.fill([(60, 70), (71, 48), (48, 62), (48, 70)], RED)
    pen.fill([(42, 70), (50, 36), (58, 70)], BLUE)
    _head(pen, 77)
    pen.fill(_box(39, 67, 61, 72), AMBER)
    for x, y in ((29, 48), (50, 36), (71, 48), (28, 102), (50, 110), (72, 102)):
        pen.fill(_disc(x, y, 3.5), AMBER)


def _back(pen: _Pen) -> None:
    pen.paper(BLUE, BLUE, 5)
    for row in range(15):
        for x in range(16 + row % 2 * 7, 88 - row % 2 * 7, 14):
            pen.shape(_SUITS[2], x - 1, 14 + 8 * row, 4.5, PALE_BLUE)


def _front(pen: _Pen, card: int, wild: bool) -> None:
    end = _Pen()  # what shows at both ends of the card
    suit, rank = divmod(card, 13)
    ink = RED if suit in (1, 2) else BLACK
    if card == cards.JOKER:
        for place, letter in enumerate("JOKER"):
            end.write(letter, 13, 13 + 14 * place, 17, ink)
        _jester(pen)
    else:
        end.write(cards.RANKS[rank], 15, 17, 21 if rank == 9 else 27, ink)
        end.shape(_SUITS[suit], 15, 41, 9.5, ink)
        if rank == 0:
            pen.shape(_SUITS[suit], 50, 70, 22, ink)
        elif rank in _HEADGEAR:
            _court(end, rank, ink)
        else:
            sides, middle = _PIPS[rank - 1]
            for x, y in [(x, y) for x in (36.5, 63.5) for y in sides] + [(50, y) for y in middle]:
                size = 7.3 if len(sides) == 4 else 8.3
                pen.shape(_SUITS[suit], x, y, size if y <= 70 else -size, ink)
    pen.both_ends(end)
    if wild:
        pen.shape(_STAR, 15, 122, 10, AMBER)


@functools.lru_cache(maxsize=512)
def face(card: int, wild: bool, width: int) -> Image.Image:
    """A card, or the back of one, with clear corners. A wild card is gold and has a star."""
    pen = _Pen()
    pen.paper(WILD_PAPER if wild else WHITE, AMBER if wild else _EDGE)
    if card == FACE_DOWN:
        _back(pen)
    else:
        _front(pen, card, wild)
    return pen.image.resize((width, width * HEIGHT // WIDTH), Image.Resampling.BOX)
