import numpy as np
import pytest
from PIL import Image, ImageSequence

from paynme_env import Game, GinRules, PayMeRules, RummyRules, cards, render
from paynme_env.render import _faces, _picture
from paynme_env.render._scene import FACE_DOWN, Group
from support.matches import every_game, every_table, played, positions


def after(game, *actions):
    for action in actions:
        game.step(action)
    return game


def pay_me(*actions):
    rules = PayMeRules(rounds=(2, 9))
    game = Game.from_deal(rules, ["9H JK KD 5C", "4C 6D QS 9C"], "9D", stock="AS")
    return after(game, *actions)


def test_a_seats_view_in_text():
    assert render.text(pay_me("draw discard"), 0).splitlines() == [
        "Pay Me, round 2. Wild (*): jokers, 2s and 4s",
        "Stock: 45",
        "Pile:  empty",
        "  seat 1: total 0, dealer",
        "    ## ## ## ##",
        "> seat 0: total 0, deadwood 15",
        "    [9H 9D JK*]  5C KD",
        "To play: seat 0",
    ]
    assert "    9D  ## ## ## ##\n" in render.text(pay_me("draw discard"), 1)
    assert "6D 9C QS 4C*" in render.text(pay_me(), None)


def test_the_end_of_a_round_shows_its_scoring():
    game = Game.from_deal(PayMeRules(rounds=(1, 2)), ["9H 9S KD", "9C 6D QS"], "9D", stock="AS")
    assert "(last turn)" in render.text(after(game, "draw discard", "pay me KD"))
    assert render.text(after(game, "draw stock", "discard QS")).splitlines()[:8] == [
        "Round 1 is over: seat 0 went out.",
        "Table: [9S 9H 9D 9C]",
        "  seat 1: penalty 10, total 10",
        "    (laid off 9C)  AS 6D",
        "> seat 0: penalty 0, total 0, went out",
        "    [9S 9H 9D]",
        "",
        "Pay Me, round 2. Wild (*): jokers, 2s and 4s",
    ]


def test_a_rummy_is_told_with_its_doubled_hands():
    hands = ["AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", "AH 3H 5H 7H 9H AD 3D 5D 7D 9D"]
    game = after(Game.from_deal(RummyRules(), hands, "JS"), "draw discard", "rummy")
    story = "\n".join(render.story(game.record(["north", "south"]), seat=1))
    assert "north took JS from the pile" in story
    assert "north played rummy with [AS 2S 3S" in story
    assert "south: score -100, total -100, melded 0, held 50 x 2" in story
    assert story.endswith("Not finished.")


def rummy_with_a_discard(**options):
    hands = ["AS 2S 3S 9D 9H 9C QS QH QD KD", "AH 3H 5H 7H JH AD 3D 5D 7D JD"]
    return after(Game.from_deal(RummyRules(**options), hands, "4S"), "draw discard", "rummy")


@pytest.mark.parametrize("target", [1, 500])
def test_a_rummy_is_shown_as_its_melds_apart_from_its_discard(target):
    game, melds = rummy_with_a_discard(target=target), "[AS 2S 3S 4S]  [QS QH QD]  [9H 9D 9C]"
    story = "\n".join(render.story(game.record()))
    assert f"played rummy with {melds} and discarded KD\n" in story
    for shown in (story, render.text(game)):
        assert f"Table: {melds}\n" in shown
        assert f"rummy\n    (laid {melds})" in shown


def test_rummy_shows_the_target_and_who_laid_what():
    hands = ["AS 2S 3S 9D 9H 9C QS QH QD KD", "4S 3H 5H 7H 6H AD 3D 5D 7D JD"]
    game = Game.from_deal(RummyRules(target=120), hands, "JS", stock="KC KH")
    after(game, "draw stock", "meld AS 2S 3S", "discard KC")
    shown = render.text(after(game, "draw stock", "lay off 4S run", "meld 5H 6H 7H"))
    assert shown.startswith("Rummy, round 1. Target: 120\n")
    assert "##  (laid [5H 6H 7H]  4S)\n" in shown
    assert "KD  (laid [AS 2S 3S])\n" in shown


def test_a_loss_is_drawn_in_red_and_a_gain_in_gold():
    lost = Game.from_deal(PayMeRules(rounds=(1,)), ["9H 9S KD", "9C 6C QS"], "9D", stock="AS")
    after(lost, "draw discard", "pay me KD", "draw stock", "discard QS")
    for game in (lost, rummy_with_a_discard(target=1)):  # seat 1 loses points in both
        for viewer, colour in ((0, _faces.RED), (1, _faces.GOLD)):
            far_seats_badge = render.picture(game, viewer)[64:82, 700:800]
            assert (far_seats_badge == colour).all(axis=-1).sum() > 100


def test_a_story_names_a_drawn_card_only_to_those_who_saw_it():
    record = pay_me("draw stock").record()
    for seat, told in ((0, True), (None, True), (1, False)):
        story = "\n".join(render.story(record, seat))
        assert ("AS" in story, "from the stock" in story) == (told, True)


@every_game
def test_a_view_does_not_change_with_the_cards_that_it_cannot_see(rules):
    start = Game(rules, 0).snapshot()
    size, drawn = len(start.hands[0]), start.stock[:5]
    unseen = [*start.hands[1], *start.hands[2], *start.stock[5:]]
    one, other = (
        Game.from_deal(
            rules, [start.hands[0], rest[:size], rest[size : 2 * size]], start.pile[0], drawn, seed
        )
        for seed, rest in enumerate((unseen, unseen[::-1]))
    )
    for card in drawn:
        for action in ("draw stock", f"discard {cards.NAMES[card]}"):
            assert render.text(after(one, action)) == render.text(after(other, action))
            assert np.array_equal(render.picture(one), render.picture(other))
    assert list(render.story(one.record())) == list(render.story(other.record()))
    assert render.text(one, None) != render.text(other, None)
    assert not np.array_equal(render.picture(one, None), render.picture(other, None))


@pytest.mark.slow
@every_table
def test_every_position_can_be_shown_and_the_picture_keeps_its_size(rules):
    shapes = set()
    for move, game in enumerate(positions(rules)):
        seat = (None, *range(rules.players))[move % (rules.players + 1)]
        assert max(map(len, render.text(game, seat).splitlines()[1:])) <= 100
        if move < 2 or game.round_done:
            picture = render.picture(game, seat)
            shapes.add((picture.shape, picture.dtype.name, picture.flags.writeable))
    (((height, width, colours), dtype, writeable),) = shapes
    assert (height % 16, width % 16, colours, dtype, writeable) == (0, 0, 3, "uint8", True)


@pytest.mark.parametrize(
    ("sizes", "box", "label"),
    [([3, 3, 3, 3, 1, 1], (410, 102), 17), ([14], (410, 102), 17), ([3] * 17, (664, 148), 4)],
)
def test_the_fullest_hand_and_table_fit_their_places(sizes, box, label):
    groups = [Group("run", (0,) * size) for size in sizes]
    width, _, rows = _picture._fit(groups, _picture._Box(0, 0, *box), label)
    assert width >= 36
    assert len(rows) * (width * 1.4 + label) <= box[1]


def test_every_card_is_told_from_the_others_by_its_uncovered_edge():
    faces = [(card, False) for card in (FACE_DOWN, *range(cards.NUM_CARDS))] + [(1, True)]
    edges = {_faces.face(*face, 44).crop((0, 0, 13, 61)).tobytes() for face in faces}
    assert len(edges) == len(faces)


def test_names_stay_text():
    names = ["\x1b[2Jevil\n", "長" * 500]
    shown = render.text(pay_me(), 0, names)
    assert "?[2Jevil?" in shown
    assert all(line.isprintable() and len(line) < 80 for line in shown.splitlines())
    assert render.picture(pay_me(), 0, names).shape == render.picture(pay_me()).shape
    assert "bot 1:" in render.text(pay_me(), 0, ["bot", "bot"])


@pytest.mark.parametrize("show", [render.text, render.picture])
def test_bad_arguments_are_named(show):
    with pytest.raises(ValueError, match="seat must be from 0 to 1"):
        show(pay_me(), 2)
    with pytest.raises(ValueError, match="players must list"):
        show(pay_me(), 0, ["alone"])
    with pytest.raises(ValueError, match="only a Game"):
        show("game", 0)


@every_game
def test_a_gif_has_a_true_frame_for_the_deal_and_each_move(rules, tmp_path):
    record = played(rules, moves=5).record()
    render.gif(record, tmp_path / "match.gif", seat=1)
    game = record.start()
    with Image.open(tmp_path / "match.gif") as gif:
        assert (gif.n_frames, gif.info["loop"]) == (6, 0)
        for frame, action in zip(ImageSequence.Iterator(gif), (*record.actions, 0), strict=True):
            error = np.asarray(frame.convert("RGB"), int) - render.picture(game, 1, record.players)
            assert np.abs(error[48:]).max() < 100  # under the caption
            game.step(action or game.legal_actions()[0])


@pytest.mark.parametrize(
    "rules",
    [
        PayMeRules(3, rounds=(5, 1, 9), max_turns=6),
        PayMeRules.three_thirteen(rounds=(4, 2)),
        RummyRules(4, max_rounds=8, max_turns=15),
        RummyRules(3, max_rounds=8, max_turns=15, winner_collects=True),
        GinRules(max_rounds=30, target=5000, cards_dealt=4, undercut_bonus=0),
        GinRules.classic(max_rounds=30, target=5000, cards_dealt=4, gin_bonus=20),
    ],
    ids=lambda rules: rules.game,
)
def test_the_parts_of_a_score_add_up_to_it(rules):
    results = [game.last_round for game in positions(rules) if game.round_done]
    for result in results:
        parts = [rules._words.score_parts(result, seat) for seat in range(rules.players)]
        assert tuple(sum(part.points for part in own) for own in parts) == result.scores
    assert any(any(result.scores) for result in results)


def test_a_round_is_told_with_the_length_of_its_match():
    assert PayMeRules()._words.progress(2, 1) == "Round 2 of 11"
    assert PayMeRules(rounds=(11, 3))._words.progress(3, 1) == "Round 3 (deal 2 of 2)"
    assert GinRules()._words.progress(2, 1) == "Round 2"
    assert RummyRules(max_rounds=5)._words.progress(2, 1) == "Round 2 of at most 5"
    assert GinRules(max_rounds=1)._words.progress(1, 0) == "Round 1 of 1"
