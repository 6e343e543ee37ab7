"""The table as text and as a picture. See docs/playing.md.

`seat` is whose view is shown, and `None` shows every hand. `players` names the seats.
"""

import os
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from paynme_env._util.files import replacing
from paynme_env.game import Game
from paynme_env.records import Record
from paynme_env.render import _scene, _text


def text(game: Game, seat: int | None = 0, players: Sequence[str] | None = None) -> str:
    """The table in plain text. A step that ended a round shows its scoring first."""
    view = _scene.View.of(game, seat, players)
    parts = [_text.scoring(view.showdown(game))] if game.round_done and not game.done else []
    return "\n\n".join([*parts, _text.table(view.scene(game))])


def picture(
    game: Game, seat: int | None = 0, players: Sequence[str] | None = None
) -> NDArray[np.uint8]:
    """The table as (height, 896, 3) RGB. The height depends on the number of players alone.

    Wild cards are gold with a star, melds are bracketed, and the seat to act has a gold border.
    A round's score is red if it counts against its seat. The font has Latin letters only.
    """
    from paynme_env.render._picture import draw  # Pillow loads only if a picture is wanted

    return np.array(draw(_scene.View.of(game, seat, players).scene(game)))


def story(
    record: Record, seat: int | None = 0, rounds: Collection[int] | None = None
) -> Iterator[str]:
    """A match, or some rounds of it, as pieces of text to print: deals, moves and scoring."""
    return _text.paragraphs(_text.moments(record, seat, rounds))


def gif(
    record: Record,
    path: str | os.PathLike[str],
    seat: int | None = 0,
    rounds: Collection[int] | None = None,
    progress: bool = False,
) -> None:
    """Write a match, or some rounds of it, as an animation with a frame for each deal and move."""
    from tqdm import tqdm

    from paynme_env.render._picture import write

    frames = _text.frames(_text.moments(record, seat, rounds))
    with replacing(path) as file:
        write(file, tqdm(frames, unit=" frames", leave=False) if progress else frames)
