"""A scene as a picture, and many as an animated GIF.

The other seats are at the top, then come the stock and the melds, and then the viewer.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import GifImagePlugin, Image, ImageDraw

from paynme_env import cards
from paynme_env.render import _faces
from paynme_env.render._faces import BLACK, GOLD, HEIGHT, RED, WHITE, WIDTH, Colour, face, font
from paynme_env.render._scene import FACE_DOWN, Group, Scene, Seat

_FELT, _PANEL, _BAR, _FAINT = (24, 104, 68), (18, 84, 55), (12, 44, 32), (170, 208, 186)
_WIDE, _MARGIN = 896, 12
_BAR_HEIGHT, _FAR_HEIGHT, _MIDDLE_HEIGHT, _NEAR_HEIGHT = 48, 144, 160, 192  # video likes sixteens
_CARD_WIDTHS = (88, 72, 60, 52, 44, 36, 28)
_FAN = 0.3  # how much of a covered card shows
_LEFT, _CENTRE, _RIGHT = 0, 0.5, 1
_GAP, _LABEL = 10, 17  # between groups; the height of the word under one


class _Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def draw(scene: Scene) -> Image.Image:
    others = (*scene.seats[scene.near + 1 :], *scene.seats[: scene.near])
    columns = 1 if len(others) == 1 else 2
    middle = _BAR_HEIGHT + math.ceil(len(others) / columns) * _FAR_HEIGHT
    canvas = _Canvas(scene, middle + _MIDDLE_HEIGHT + _NEAR_HEIGHT)
    canvas.bar()
    inner = _WIDE - 2 * _MARGIN
    width = (inner + _MARGIN) // columns - _MARGIN
    for place, seat in enumerate(others):
        row, column = divmod(place, columns)
        alone = column == 0 and place == len(others) - 1
        left = (_WIDE - width) // 2 if alone else _MARGIN + column * (width + _MARGIN)
        canvas.seat(seat, _Box(left, _BAR_HEIGHT + row * _FAR_HEIGHT + 8, width, _FAR_HEIGHT - 8))
    canvas.middle(_Box(_MARGIN, middle + 6, inner, _MIDDLE_HEIGHT - 12))
    near = _Box(_MARGIN, middle + _MIDDLE_HEIGHT, inner, _NEAR_HEIGHT - _MARGIN)
    canvas.seat(scene.seats[scene.near], near)
    return canvas.image


@functools.lru_cache(maxsize=1024)
def _lettering(text: str, size: int) -> Image.Image:
    """Text as a mask. It is set large and shrunk, since small type is spaced unevenly."""
    large = font(3 * size)
    ink = Image.new("L", (math.ceil(large.getlength(text) / 3) * 3 + 3, 6 * size))
    ImageDraw.Draw(ink).text((0, 3 * size), text, 255, large, "lm")
    return ink.reduce(3)


def _clipped(text: str, size: int, room: float) -> str:
    while len(text) > 4 and _lettering(text, size).width > room:
        text = text[:-4] + "..."
    return text


def _span(group: Group, card_width: int, fan: float) -> int:
    return card_width + round(card_width * fan) * (len(group.cards) - 1)


def _rows(groups: Sequence[Group], card_width: int, fan: float, room: int) -> list[list[Group]]:
    rows: list[list[Group]] = []
    used = room
    for group in groups:
        span = _span(group, card_width, fan)
        if used + span > room:
            rows.append([])
            used = 0
        rows[-1].append(group)
        used += span + _GAP
    return rows


def _fit(groups: Sequence[Group], box: _Box, label: int) -> tuple[int, float, list[list[Group]]]:
    """The largest cards, and then the widest fan, with which all the groups lie in the box."""
    for card_width in _CARD_WIDTHS:
        for fan in (0.75, 0.5, 0.4, _FAN):
            rows = _rows(groups, card_width, fan, box.width)
            high = len(rows) * (card_width * HEIGHT // WIDTH + label)
            if high <= box.height and all(_span(g, card_width, fan) <= box.width for g in groups):
                return card_width, fan, rows
    return card_width, fan, rows


class _Canvas:
    def __init__(self, scene: Scene, height: int) -> None:
        self._scene = scene
        self.image = Image.new("RGB", (_WIDE, height), _FELT)
        self._draw = ImageDraw.Draw(self.image)

    def _write(
        self, text: str, x: float, y: int, size: int, colour: Colour, align: float = _LEFT
    ) -> int:
        """Write around the height `y`, and return the text's width."""
        ink = _lettering(text, size)
        self.image.paste(colour, (round(x - align * ink.width), y - size), ink)
        return ink.width

    def _card(self, card: int, x: int, y: int, width: int) -> None:
        image = face(card, card in self._scene.wild, width)
        self.image.paste(image, (x, y), image)

    def bar(self) -> None:
        scene, y = self._scene, _BAR_HEIGHT // 2
        self._draw.rectangle((0, 0, _WIDE, _BAR_HEIGHT - 1), _BAR)
        x = _MARGIN + 20 + self._write(scene.heading, _MARGIN + 4, y, 20, WHITE)
        if scene.goal:
            x += 16 + self._write(scene.goal, x, y + 1, 15, _FAINT)
        if scene.wild_words:
            x += 16 + self._write(f"Wild: {scene.wild_words}", x, y + 1, 15, GOLD)
        right = _WIDE - _MARGIN - 4
        self._write(_clipped(scene.status, 16, right - x), right, y + 1, 16, WHITE, _RIGHT)

    def seat(self, seat: Seat, box: _Box) -> None:
        right, y = box.left + box.width, box.top + 17
        corners = box.left, box.top, right, box.top + box.height
        self._draw.rounded_rectangle(corners, 10, _PANEL, GOLD if seat.lit else _PANEL, 2)
        right -= 24 + self._write(f"total {seat.total}", right - 12, y, 17, WHITE, _RIGHT)
        if seat.score is not None:
            right -= 8 + self._score(seat.score, right, y)
        facts = [*seat.notes, *([] if seat.deadwood is None else [f"deadwood {seat.deadwood}"])]
        notes, x = ", ".join(facts), box.left + 12.0
        name = _clipped(seat.name, 17, right - x - _lettering(notes, 14).width - 12)
        x += 12 + self._write(name, x, y, 17, GOLD if seat.lit else WHITE)
        if seat.laid and seat.score is None:
            laid = " ".join(cards.text(group.cards) for group in seat.laid)
            notes = _clipped(", ".join([*facts, f"laid {laid}"]), 14, right - x)
        self._write(notes, x, y + 1, 14, _FAINT)
        inside = _Box(box.left + 10, box.top + 32, box.width - 20, box.height - 34)
        self._groups(seat.groups or seat.laid, inside, _LABEL)

    def _score(self, score: int, right: int, y: int) -> int:
        """A round's score on a badge, which is red for a loss. Returns its width."""
        if self._scene.penalties:
            text, loss = f"penalty {score}", score > 0
        else:
            text, loss = f"{score:+}" if score else "0", score < 0
        width = _lettering(text, 16).width + 16
        corners = right - width, y - 11, right, y + 11
        self._draw.rounded_rectangle(corners, 11, RED if loss else GOLD)
        self._write(text, right - width / 2, y, 16, WHITE if loss else BLACK, _CENTRE)
        return width

    def middle(self, box: _Box) -> None:
        """The stock and the pile, which move aside for melds."""
        scene, width = self._scene, 72
        high = width * HEIGHT // WIDTH
        x, y = box.left + 12 if scene.table else _WIDE // 2 - width - 16, box.top + 14
        if not scene.scored or not scene.table:
            stacks = ("stock", (FACE_DOWN,) * scene.stock), ("pile", scene.pile)
            for left, (name, stack) in zip((x, x + width + 24), stacks, strict=True):
                self._draw.rounded_rectangle((left, y, left + width - 1, y + high - 1), 6, _PANEL)
                for lift, card in enumerate(stack[:3][::-1]):
                    self._card(card, left + 3 * lift, y - 2 * lift, width)
                self._write(f"{name} {len(stack)}", left + 39, y + high + 14, 14, _FAINT, _CENTRE)
            aside = 2 * width + 64
            box = box._replace(left=box.left + aside, width=box.width - aside)
        self._groups(scene.table, box, 4, largest=width)

    def _groups(self, groups: Sequence[Group], box: _Box, label: int, largest: int = 0) -> None:
        width, fan, rows = _fit(groups, box, label)
        if largest and width > largest:
            width, rows = largest, _rows(groups, largest, fan, box.width)
        high = width * HEIGHT // WIDTH
        y = box.top + (box.height - len(rows) * (high + label)) // 2
        for row in rows:
            spans = [_span(group, width, fan) for group in row]
            x = box.left + (box.width - sum(spans) - _GAP * (len(row) - 1)) // 2
            for group, span in zip(row, spans, strict=True):
                for place, card in enumerate(group.cards):
                    self._card(card, x + place * round(width * fan), y, width)
                if label == _LABEL and group.kind not in ("loose", "hidden"):
                    self._underline(group, x, x + span, y + high + 9)
                x += span + _GAP
            y += high + label

    def _underline(self, group: Group, left: int, right: int, y: int) -> None:
        colour, centre = GOLD if group.is_meld else _FAINT, (left + right) / 2
        half = self._write(group.kind, centre, y - 1, 13, colour, _CENTRE) / 2 + 4
        for end, inner in ((left + 2, centre - half), (right - 3, centre + half)):
            if half < centre - left - 4:
                self._draw.line([(end, y - 5), (end, y), (inner, y)], colour)


# Scenes as an animated GIF, written a frame at a time so that memory stays flat.


_UNCHANGED = 255  # the transparent colour: the frame before shows through
_LEAVE_IN_PLACE = 1


@functools.cache
def _palette() -> Image.Image:
    """The colours in use, and a few steps between those that meet at an edge."""
    f = _faces
    papers, inks = (f.WHITE, f.WILD_PAPER), (f.BLACK, f.RED, f.AMBER, f.BLUE)
    pairs = [(paper, ink) for paper in papers for ink in inks]
    pairs += [(ground, ink) for ground in (_BAR, _PANEL) for ink in (f.WHITE, f.GOLD)]
    pairs += [(_FELT, _FAINT), (f.BLUE, f.PALE_BLUE), (f.SKIN, f.BLACK), (f.GOLD, f.BLACK)]
    blends = np.concatenate([np.linspace(one, other, 5) for one, other in pairs])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.unique(blends.round().astype(np.uint8), axis=0).tobytes())
    return palette


def write(file: BinaryIO, frames: Iterable[tuple[Scene, int]]) -> None:
    """Pillow's own writer keeps every frame until the end, and a match can have thousands."""
    shown, colours = None, bytes(_palette().getpalette() or ()).ljust(768, b"\0")
    for scene, milliseconds in frames:
        image = draw(scene).quantize(palette=_palette(), dither=Image.Dither.NONE)
        pixels = np.asarray(image)
        if shown is None:
            image.putpalette(colours)
            file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
        else:
            image = Image.fromarray(np.where(pixels == shown, np.uint8(_UNCHANGED), pixels))
        settings = {"disposal": _LEAVE_IN_PLACE, "transparency": _UNCHANGED}
        file.writelines(GifImagePlugin.getdata(image, (0, 0), duration=milliseconds, **settings))
        shown = pixels
    file.write(b";")
