import dataclasses
import itertools
import json
import pickle

import numpy as np
import pytest

from paynme_env import Game, PayMeRules, RummyRules, cards, records
from paynme_env.records import Record, RecordError, _record
from support.matches import SHORT, every_game, played
from support.paths import DOCS, SAMPLES

SAMPLE = SAMPLES / "records-v1.jsonl"
READERS = [records.read, records.transitions, records.round_tables, records.move_tables]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "matches.jsonl"


def some_records(rules):
    """Finished, unfinished, and not begun."""
    games = played(rules, 1), played(rules, 2, moves=5), Game(rules, 3), played(rules, 4)
    return [game.record(["Zoë", "a\nb", "c"]) for game in games]


@every_game
def test_records_come_back_as_they_were_written(rules, path):
    written = some_records(rules)
    assert records.write(path, iter(written)) == len(written)
    assert list(records.read(path)) == written
    assert path.read_text(encoding="ascii").count("\n") == len(written)
    assert written[0].replay().snapshot() == played(rules, 1).snapshot()
    assert {pickle.loads(pickle.dumps(written[0]))} == {written[0]}


def test_a_chosen_first_deal_is_kept():
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D", stock="JK", seed=4)
    for action in ("draw discard", "pay me KD", "draw stock", "discard QS"):
        game.step(action)
    record = Record.from_json(game.record().to_json())
    assert record == Record.from_game(game, ["player_0", "player_1"])
    assert record.replay().snapshot() == game.snapshot()


def test_version_1_is_still_read_and_written():
    found = list(records.read(SAMPLE))
    assert [record.to_json() for record in found] == SAMPLE.read_text().splitlines()
    assert [(r.rules.game, r.replay().done, r.first_deal is None) for r in found] == [
        ("pay-me", True, True),
        ("rummy", True, True),
        ("pay-me", False, False),
    ]


def test_the_manuals_example_is_a_true_record():
    manual = (DOCS / "records.md").read_text(encoding="utf-8")
    assert Record.from_json(manual.split("```json")[1].split("```")[0]).replay().done


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n \n"])
def test_a_file_is_read_however_it_was_saved(path, encoding, line_end):
    text = (
        SAMPLE.read_text().replace("draw stock", " Draw  STOCK").replace("discard 7H", "discard 7♥")
    )
    path.write_bytes(line_end.join(text.splitlines()).encode(encoding))
    assert list(records.read(path)) == list(records.read(SAMPLE))


def changed(name, change):
    def damage(line):
        fields = json.loads(line)
        return json.dumps(fields | {name: change(fields.get(name))})

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line[:-40], "cut off"),
        (lambda line: line[:-1], "cut off"),
        (lambda line: line + line, "Extra data: character"),
        (lambda line: b"match,seed", "is not JSON"),
        (lambda line: b"[1]", "must be a JSON object"),
        (lambda line: b'{"a":' * 100_000, "nested too deeply"),
        (lambda line: b'{"version":' + b"1" * 9000 + b"}", "huge number"),
        (lambda line: b"\0" * 50 + line[50:], "not text"),
        (lambda line: line.replace(b"draw", b"dr\xe9w"), "not text"),
        (lambda line: line.replace(b"draw ", b"dra# ", 1), "is no action"),
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_damaged_line_is_left_out_and_named(path, damage, cause, place):
    lines, whole = SAMPLE.read_bytes().splitlines(), list(records.read(SAMPLE))
    lines[place] = damage(lines[place])
    path.write_bytes(b"\n".join(lines))
    with pytest.warns(UserWarning, match=rf"left out .*jsonl, line {place + 1}: .*{cause}"):
        assert list(records.read(path)) == whole[:place] + whole[place + 1 :]
        numbers = {n for batch in records.transitions(path) for n in batch.match.tolist()}
    assert numbers == {1, 2, 3} - {place + 1}
    assert [isinstance(found, RecordError) for found in records.scan(path)].index(True) == place


@pytest.mark.parametrize("reader", [records.read, records.scan])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"match,seed\n" * 500, "not a record"),
        (b'{"version":1,"rul', "cut off"),
        (b"GIF89a\xff\n\0", "not text"),
        pytest.param(SAMPLE.read_text().encode("utf-16"), "not text in UTF-8.*UTF-16", id="utf-16"),
        (b'{"version":2}\n' * 2, "version 2; this paynme reads 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_with_no_record_is_refused(path, reader, data, cause):
    path.write_bytes(data)
    with pytest.raises(RecordError, match=f"line 1: .*{cause}"):
        next(reader(path))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line.replace('"seed"', '"sed"'), "missing required field `seed`"),
        (changed("rules", lambda rules: rules | {"jokers": 1}), "no option 'jokers'"),
        (changed("seed", lambda _: None), "Expected `int`.*seed"),
        (changed("seed", lambda seed: seed + 1), r"move \d+ \(seat \d\).*not legal"),
        (changed("players", lambda names: names[1:]), "players must list one for each of 3"),
        (changed("players", lambda _: [1, 2, 3]), r"Expected `str`.*players\[0\]"),
        (changed("actions", lambda _: "draw stock"), "Expected `array`.*actions"),
        (changed("actions", lambda _: ["draw stock", ["x"]]), r"Expected `str`.*actions\[1\]"),
        (changed("actions", lambda _: ["draw stock", "fold"]), "move 2: 'fold' is no action"),
        (changed("actions", lambda _: ["draw stock"] * 2), "move 2 .*drawn already"),
        (changed("actions", lambda all: [*all, "draw stock"]), "match is over"),
        (changed("actions", lambda all: all[:3]), "stop before the match ends"),
        (changed("scores", lambda _: [1, 2, 3]), r"scores are \[1, 2, 3\]"),
        (changed("first_deal", lambda _: {"hands": ["AS"] * 3, "face_up": "2S"}), "must be dealt"),
        (changed("first_deal", lambda _: {"hands": [None], "face_up": "2S"}), "cards must be"),
    ],
)
@every_game
def test_a_wrong_record_is_left_out_with_its_line_and_cause(rules, path, damage, cause):
    line = played(rules).record().to_json()
    path.write_text(f"{line}\n\n{damage(line)}\n{line}\n")
    with pytest.warns(UserWarning, match=rf"left out .*matches\.jsonl, line 3: .*{cause}"):
        assert [record.to_json() for record in records.read(path)] == [line, line]
    path.write_text(f"\n\n{damage(line)}\n")
    for reader in READERS[:2]:
        with pytest.raises(RecordError, match=rf"matches\.jsonl, line 3: .*{cause}") as caught:
            list(reader(path))
        assert pickle.loads(pickle.dumps(caught.value)).line == 3


@pytest.mark.parametrize("reader", READERS[1:])
@pytest.mark.parametrize("bad", ["draw stoc#", "draw stock"], ids=["no move", "illegal"])
def test_a_bad_last_move_leaves_no_row_of_its_match_and_hides_no_other(path, reader, bad):
    pytest.importorskip("pandas")
    lines = [played(SHORT[0], seed).record().to_json() for seed in range(6)]
    lines[1] = changed("actions", lambda actions: [*actions[:-1], bad])(lines[1])
    path.write_text("\n".join(lines))
    with pytest.warns(UserWarning, match=r"left out .*line 2: move \d+"):
        assert {n for part in reader(path) for n in part.match.tolist()} == {1, 3, 4, 5, 6}


def test_a_record_of_a_later_version_is_not_taken_for_damage(path):
    line = SAMPLE.read_text().splitlines()[0]
    path.write_text("\n".join([line, changed("version", lambda _: 2)(line), line]))
    with pytest.raises(RecordError, match=r"line 2: .*version 2; this paynme reads 1: upgrade it"):
        list(records.read(path))


@every_game
def test_any_stretch_of_moves_has_the_games_of_a_match_played_by_hand(rules):
    record = played(rules).record()
    game = record.start()
    seen = [game.snapshot()]
    for action in record.actions:
        game.step(action)
        seen.append(game.snapshot())
    for first, end in ((0, None), (3, 8), (5, 5)):
        moves = list(record._moves(first, end))
        assert [rules.action_name(move.action) for move in moves] == [*record.actions[first:end]]
        pairs = [(move.before.snapshot(), move.after.snapshot()) for move in moves]
        assert pairs == list(itertools.pairwise(seen))[first:end]


def test_a_record_cut_off_anywhere_is_refused():
    line = SAMPLE.read_text().splitlines()[-1]
    for length in range(2, len(line)):
        with pytest.raises(ValueError, match="cut off"):
            Record.from_json(line[:length])


def test_an_endless_line_is_refused(path, monkeypatch):
    path.write_bytes(SAMPLE.read_bytes())
    monkeypatch.setattr(_record, "LONGEST_LINE", 100)
    with pytest.raises(RecordError, match="line 1: the line has over 100"):
        list(records.read(path))


def test_a_failed_write_leaves_the_old_file(path):
    records.write(path, records.read(SAMPLE))
    with pytest.raises(ValueError, match="item 1 must be a Record"):
        records.write(path, [next(records.read(path)), "text"])
    assert records.write(path, records.read(path)) == 3
    assert path.read_bytes() == SAMPLE.read_bytes()
    assert list(path.parent.iterdir()) == [path]


@every_game
def test_a_record_is_frozen_and_needs_the_whole_match(rules):
    game = played(rules, moves=4)
    with pytest.raises(dataclasses.FrozenInstanceError):
        game.record().seed = 1
    with pytest.raises(ValueError, match="middle of a match"):
        Game.from_observation(rules, game.observe(0), 0).record()
    with pytest.raises(ValueError, match="players must be a list"):
        game.record("abc")


def naive_transitions(written, reward, episode):
    rows = []
    for match, record in enumerate(written, 1):
        game, latest, own, early = record.start(), {}, {}, np.zeros(record.rules.players)
        for name in record.actions:
            seat = game.player
            seen = {"observation": game.observe(seat), "action_mask": game.action_mask()}
            if seat in latest:
                latest[seat] |= {f"next_{key}": value for key, value in seen.items()}
            chosen = {"action": record.rules.action_id(name), "seat": seat, "match": match}
            earned = 0 if seat in own else early[seat]
            latest[seat] = seen | chosen | {"reward": earned, "returns": earned}
            latest[seat] |= {"player": record.players[seat], "done": False, "truncated": False}
            rows.append(latest[seat])
            own.setdefault(seat, []).append(latest[seat])
            game.step(name)
            paid = game.rewards(reward)
            early += paid
            for other, earlier in own.items():
                earlier[-1]["reward"] += paid[other]
                for row in earlier if paid[other] else ():
                    row["returns"] += paid[other]
            if game.done or (episode == "round" and game.round_done):
                for other in own:
                    latest[other]["done"] = True
                own, early = {}, 0 * early
        for seat, row in latest.items():
            row["truncated"], row["next_observation"] = seat in own, game.observe(seat)
            row["next_action_mask"] = game.action_mask() * (seat == game.player)
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def assert_transitions_agree(written, path, reward, rows, episode):
    records.write(path, written)
    batches = list(records.transitions(path, reward, rows, episode=episode))
    assert max(len(batch.action) for batch in batches) <= rows
    naive = naive_transitions(written, reward, episode)
    assert {*naive, "rules"} == set(records.Transitions._fields)
    assert [name for batch in batches for name in batch.player] == naive.pop("player").tolist()
    for name, expected in naive.items():
        found = np.concatenate([getattr(batch, name) for batch in batches])
        np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=name)


@every_game
@pytest.mark.parametrize(
    ("reward", "rows", "episode"),
    [
        ("margin", 7, "match"),
        ("margin", 1, "round"),
        ("points", 150, "round"),
        ("win", 10_000, "match"),
    ],
)
def test_transitions_agree_with_a_game_played_move_by_move(rules, path, reward, rows, episode):
    assert_transitions_agree(some_records(rules), path, reward, rows, episode)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"episode": "deal"}, "match or round"), ({"episode": "round", "reward": "win"}, "needs")],
)
def test_transitions_refuse_a_wrong_episode_at_once(path, options, cause):
    with pytest.raises(ValueError, match=cause):
        records.transitions(path, **options)


def test_what_a_seat_loses_before_it_first_acts_goes_to_its_first_action(path):
    hands = ["AS 2S 3S 4S 5S 6S 7S 8S 9S 10S", "AH 3H 5H 7H 9H AD 3D 5D 7D 9D"]
    game = Game.from_deal(RummyRules(), hands, "JS")
    for action in ("draw discard", "rummy", "draw stock"):
        game.step(action)
    records.write(path, [game.record()])
    (batch,) = records.transitions(path, "points")
    assert batch.seat.tolist() == [0, 0, 1]
    assert batch.reward.tolist() == [0, 65, -100]
    assert batch.returns.tolist() == [65, 65, -100]
    (batch,) = records.transitions(path, "points", episode="round")
    assert batch.reward.tolist() == [0, 65, 0]  # that round was no episode of seat 1's
    assert batch.done.tolist() == [False, True, False]
    assert batch.truncated.tolist() == [False, False, True]


def test_a_change_of_rules_starts_a_new_batch(path):
    records.write(path, [played(rules).record() for rules in SHORT])
    assert [batch.rules for batch in records.transitions(path)] == SHORT


@every_game
def test_the_tables_hold_every_round_and_move(rules, path):
    pandas = pytest.importorskip("pandas")
    written = some_records(rules)
    records.write(path, written)
    moves = pandas.concat(records.move_tables(path, rows=50))
    assert moves.index.tolist() == list(range(len(moves)))
    assert moves.action.tolist() == [action for record in written for action in record.actions]
    assert moves.seat.tolist() == next(records.transitions(path)).seat.tolist()
    rounds = pandas.concat(records.round_tables(path, rows=4)).query("match == 4")
    game, last = written[3].replay(), rounds.query("deal == 2")
    assert tuple(rounds.groupby("seat").score.sum()) == tuple(last.total) == game.scores
    assert tuple(last.seat[last.won]) == game.winners
    assert tuple(last.player) == written[3].players
    assert set(last["round"]) == {game.last_round.number}
    assert list(last.went_out) == [seat == game.last_round.went_out for seat in range(3)]
    assert list(last.held) == [cards.text(hand) for hand in game.last_round.hands]
    own = moves.query("match == 4").groupby(["deal", "round", "seat"]).size()
    assert own.to_dict() == rounds.set_index(["deal", "round", "seat"]).moves.to_dict()
    assert rounds.seat[rounds["first"]].iloc[0] == Game(rules, 4).player


@pytest.mark.parametrize("reader", READERS[2:])
def test_tables_stream_and_name_a_bad_line(path, reader):
    pytest.importorskip("pandas")
    path.write_text("")
    assert [table.empty for table in reader(path)] == [True]
    path.write_text(SAMPLE.read_text() + "{\n")
    tables = reader(path, rows=2)
    assert len(next(tables)) == 2
    with pytest.warns(UserWarning, match="line 4"):
        list(tables)


def test_a_first_deal_may_list_its_cards_and_leave_out_the_stock():
    record = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D", seed=4).record()
    fields = json.loads(record.to_json())
    names, ids = (hand.split() for hand in fields["first_deal"]["hands"])
    fields["first_deal"] = {"hands": [names, cards.ids(ids)], "face_up": cards.ids("9D")[0]}
    assert Record.from_json(json.dumps(fields | {"note": float("nan")})) == record
