"""Scenes as an animated GIF, written a frame at a time so that memory stays flat."""

import functools
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from paynme_env.render import _faces, _picture
from paynme_env.render._scene import Scene

_UNCHANGED = 255  # the transparent colour: the frame before shows through
_LEAVE_IN_PLACE = 1


@functools.cache
def _palette() -> Image.Image:
    """The colours in use, and a few steps between those that meet at an edge."""
    f, p = _faces, _picture
    papers, inks = (f.WHITE, f.WILD_PAPER), (f.BLACK, f.RED, f.AMBER, f.BLUE)
    pairs = [(paper, ink) for paper in papers for ink in inks]
    pairs += [(ground, ink) for ground in (p.BAR, p.PANEL) for ink in (f.WHITE, f.GOLD)]
    pairs += [(p.FELT, p.FAINT), (f.BLUE, f.PALE_BLUE), (f.SKIN, f.BLACK), (f.GOLD, f.BLACK)]
    blends = np.concatenate([np.linspace(one, other, 5) for one, other in pairs])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.unique(blends.round().astype(np.uint8), axis=0).tobytes())
    return palette


def write(file: BinaryIO, frames: Iterable[tuple[Scene, int]]) -> None:
    """Pillow's own writer keeps every frame until the end, and a match can have thousands."""
    shown, colours = None, bytes(_palette().getpalette() or ()).ljust(768, b"\0")
    for scene, milliseconds in frames:
        image = _picture.draw(scene).quantize(palette=_palette(), dither=Image.Dither.NONE)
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
