"""What the server sends, keeps and refuses."""

import dataclasses
import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from paynme_agents.advice import Position
from paynme_agents.review import review
from paynme_cli.main import main
from paynme_env import Game, GinRules, PayMeRules, RummyRules, records
from paynme_env._registry import GAMES, named_games
from paynme_env.records import Identity, Mark
from paynme_web import _server
from paynme_web._api import Api
from paynme_web._files import Files
from paynme_web._matches import Matches
from paynme_web._offer import Offer
from support.browser import played, save, saved, table_process
from support.paths import ROOT

RUN = str(ROOT / "tests/samples/seeds-v1/seed-0")


class Table:
    def __init__(self, folder, agents=(), files=(), rules=None):
        offer = Offer(agents, rules or {})
        app = _server.make_app(Api(offer, Matches(folder, offer), Files(folder, files)), "s3")
        self.http = TestClient(app, base_url="http://127.0.0.1:8313/s3/")

    def __call__(self, name, status=200, **asked):
        answer = self.http.post(f"/api/{name}", json=asked)
        assert answer.status_code == status, answer.text
        return answer.json()

    def refuses(self, name, words, status=400, **asked):
        assert words.lower() in self(name, status, **asked)["error"].lower()


@pytest.fixture
def table(tmp_path):
    return Table(tmp_path)


def dealt(other="4C 6D QS", stock="7C 8C JH", seed=0):
    return Game.from_deal(PayMeRules(rounds=(1,)), ["9H 5S KD", other], "AD", stock, seed)


@pytest.mark.parametrize("game", named_games())
def test_every_game_starts_against_the_agents_that_it_offers(table, tmp_path, game):
    offered = table("rules", game=game)["agents"]
    assert {"expert", "search", "greedy", "random"} <= set(offered)
    for name in offered:
        table("start", match=name, choice={"game": game}, opponents=[name])
        assert saved(tmp_path, name).players == ("you", name)


def test_classic_gin_is_offered_before_the_default_rules(tmp_path):
    table = Table(tmp_path)
    titles = [game["title"] for game in table("games")["games"]]
    assert titles[:4] == ["Pay Me", "Rummy", "Classic Gin", "Gin"]
    choice = {"game": "gin-classic", "options": {"target": "50"}}
    table("start", match="m", choice=choice, opponents=["random"])
    assert saved(tmp_path, "m").rules == GinRules.classic(target=50)
    assert table("state", match="m")["title"] == "Classic Gin"


def test_a_match_has_a_tables_title_only_if_it_keeps_all_its_house_rules():
    title = Offer([], {"ours.toml": PayMeRules(3, ace_high=True)}).title
    assert title(PayMeRules.three_thirteen(4, rounds=(1, 2))) == "Three Thirteen"
    assert title(PayMeRules.three_thirteen(lay_offs=True)) == "Pay Me"
    assert title(PayMeRules(ace_high=True, rounds=(1,))) == "ours.toml"
    assert title(PayMeRules(3)) == "Pay Me"


def test_the_options_as_shown_give_the_same_rules_back(tmp_path):
    own = PayMeRules(3, rounds=(4,), wild_cost=None, decks=2)
    table = Table(tmp_path, rules={"ours.toml": own})
    first = table("games")["games"][0]
    options = {option["name"]: str(option["usual"]) for option in first["options"]}
    choice = {"game": "pay-me", "players": first["players"], "options": options}
    table("start", match="m", choice=choice, opponents=["random"] * 2)
    assert saved(tmp_path, "m").rules == own
    assert table("state", match="m")["title"] == "ours.toml"


@pytest.mark.slow
def test_no_wrong_option_is_refused_in_pythons_words(table):
    for game in table("games")["games"]:
        assert game["lengths"] and "Your own" not in game["line"]
        for option in game["options"] if game["game"] in GAMES else ():
            for text in ("xx", "1 99"):
                said = table("rules", 400, game=game["game"], options={option["name"]: text})
                assert f"“{option['label']}” must" in said["error"] and text not in said["error"]


def test_nothing_that_is_sent_in_play_depends_on_a_hidden_card_or_the_seed(tmp_path):
    """Two matches that differ only in those give the same answers."""
    answers = []
    for game in (dealt(), dealt("10H JD 6S", "7C QC 4H", seed=2**62 + 1)):
        save(tmp_path, "m", game)
        table = Table(tmp_path)
        state = table("state", match="m")
        drawn = table("move", match="m", version=state["version"], move="draw stock")
        hint = table("hint", match="m", version=drawn["version"])
        game.step("draw stock"), game.step("discard KD"), game.step("draw stock")
        save(tmp_path, "m", game)
        frame = table("frame", source={"match": "m"}, step=3)
        frame["graph"] = table("graph", source={"match": "m"}, seat=0)
        (listed,) = table("library")["matches"]
        reasons = sorted(move["reasons"] for move in hint["moves"])
        answers.append(
            [state, drawn, reasons, table("state", match="m"), frame, listed | {"time": 0}]
        )
    assert answers[0] == answers[1]
    assert "opinion" in frame["log"][0] and "opinion" not in frame["log"][2]


def test_what_an_unfinished_match_hides_needs_a_confirmation_after_each_move(table, tmp_path):
    save(tmp_path, "m", dealt())
    source = {"match": "m"}
    take_over = {"match": "n", "source": source, "move": 0, "seat": 1, "opponents": ["greedy"]}

    def is_hidden():
        for seat in ("all", 1):
            table.refuses("frame", "confirmation", 403, source=source, seat=seat)
        for seat in (None, 1):
            table.refuses("graph", "confirmation", 403, source=source, seat=seat)
        table.refuses("take_over", "confirmation", 403, **take_over)
        table.refuses("review", "confirmation", 403, source=source, seat=1)
        return table.http.post("/api/download", json=source).status_code == 403

    assert is_hidden()
    table("reveal", match="m", what="cards"), table("reveal", match="m", what="cards")
    assert "QS" in json.dumps(table("frame", source=source, seat="all")["scene"])
    table("move", match="m", version=table("version", match="m")["version"], move="draw stock")
    assert is_hidden()
    assert [mark.kind for mark in saved(tmp_path, "m").marks] == ["saw all cards"]


def test_a_request_that_comes_many_times_is_played_once(table, tmp_path):
    for _ in range(2):
        table("start", match="m", choice={"game": "rummy"}, opponents=["greedy"])
    save(tmp_path, "m", dealt())
    table("start", match="m", choice={"game": "rummy"}, opponents=["greedy"])
    asked = {"match": "m", "version": table("state", match="m")["version"], "move": "draw stock"}
    with ThreadPoolExecutor(4) as pool:
        codes = pool.map(lambda _: table.http.post("/api/move", json=asked).status_code, range(4))
        assert sorted(codes) == [200, 409, 409, 409]
    table("undo", match="m", version=table("version", match="m")["version"])
    table("move", 409, **asked)
    assert saved(tmp_path, "m").actions == ()


def test_a_move_that_cannot_be_saved_is_not_played(table, tmp_path, monkeypatch):
    def full(path, what):
        raise OSError(28, "No space left on device")

    save(tmp_path, "m", dealt())
    state = table("state", match="m")
    monkeypatch.setattr(records, "write", full)
    table.refuses("move", "No space", 500, match="m", version=state["version"], move="draw stock")
    assert table("state", match="m") == state


def test_a_replay_has_a_step_for_each_deal_and_move(table, tmp_path):
    game = played(PayMeRules(rounds=(2, 1)), 1)
    save(tmp_path, "m", game)
    steps = range(len(game.history) + 2)
    frames = [table("frame", source={"match": "m"}, step=step, agent="") for step in steps]
    scored = [frame for frame in frames if frame["scene"]["scored"]]
    assert [frame["step"] + 1 for frame in scored] == [frames[0]["rounds"][1]["step"], len(steps)]
    assert [each["round"] for each in frames[0]["rounds"]] == [2, 1]
    assert [seat["total"] for seat in frames[-1]["scene"]["seats"]] == list(game.scores)
    last = {"source": {"match": "m"}, "move": len(game.history), "seat": 0}
    table.refuses("take_over", "is over", match="n", opponents=["greedy"], **last)


def test_a_match_of_one_round_shows_no_target(table, tmp_path):
    for rounds, goal in ((1, ""), (2, "Target: 100")):
        save(tmp_path, "m", Game(GinRules(max_rounds=rounds), 0))
        assert table("state", match="m")["scene"]["goal"] == goal


def test_a_review_is_the_librarys_with_each_position(table, tmp_path):
    game = Game.from_deal(PayMeRules(rounds=(1, 2), max_turns=1), ["9H 9S KD", "4C 6D QS"], "9D")
    game.step("draw discard"), game.step("discard 9H"), game.step("draw stock")
    save(tmp_path, "m", game)
    table.refuses("review", "once it is over", source={"match": "m"}, seat=0)
    game.step("discard QS")
    save(tmp_path, "m", game)
    while not (found := table("review", source={"match": "m"}, seat=0)["review"]):
        pass
    expected = review(saved(tmp_path, "m"))
    assert (found["luck"], found["skill"]) == (expected.luck, expected.skill)
    (mistake,) = found["mistakes"]
    assert (mistake["step"], mistake["better"]) == (1, expected.mistakes[0].better)
    assert mistake["position"]["seats"][0]["groups"][0]["kind"] == "set"

    taken = dataclasses.replace(saved(tmp_path, "m"), marks=[Mark("taken over", 2)])
    records.write(tmp_path / "m.jsonl", [taken])
    while not (found := table("review", source={"match": "m"}, seat=0)["review"]):
        pass
    assert (found["decisions"], found["mistakes"], found["luck"]) == (0, [], expected.luck)


class Crashing:
    cannot_be_made = False

    def __init__(self, rules, seed):
        if self.cannot_be_made:
            raise KeyError("my_bug")

    def act(self, observation, action_mask):
        raise KeyError("my_bug")


def test_an_agents_crash_is_told_plainly_and_in_full_in_the_terminal(tmp_path, caplog, monkeypatch):
    name, game = f"{__name__}:Crashing", dealt()
    game.step("draw stock"), game.step("discard KD")
    records.write(tmp_path / "m.jsonl", [game.record(["you", name])])
    table = Table(tmp_path, [name])
    version = table("state", match="m")["version"]
    for cannot_be_made in (False, True):
        monkeypatch.setattr(Crashing, "cannot_be_made", cannot_be_made)
        caplog.clear()
        said = table("advance", 400, match="m", version=version)["error"]
        assert "The match is saved" in said and "my_bug" not in said
        assert "KeyError: 'my_bug'" in caplog.text


def test_the_board_takes_each_games_own_fields(table):
    assert "declarer" in Position.fields_in(PayMeRules())
    assert {"table", "took"} & {*Position.fields_in(GinRules())} == {"took"}
    position = {"hand": "AS 2S 3S 9H 9D KC 5D", "face_up": ["9S"], "totals": [0, 10, 20]}
    hint = table("analyse", choice={"game": "rummy", "players": 3}, position=position)
    assert hint["moves"][0]["name"] == "draw discard" and hint["hand"]["deadwood"] == 33
    table.refuses("analyse", "no 'declarer'", choice={"game": "gin"}, position={"declarer": 1})


def test_a_run_folder_plays_only_its_own_game_and_only_if_the_command_named_it(tmp_path):
    table = Table(tmp_path, agents=[RUN])
    assert RUN not in table("rules", game="gin")["agents"]
    table("start", match="m", choice={"game": "pay-me"}, opponents=[RUN])
    assert table("frame", source={"match": "m"})["judge"] == RUN
    assert Table(tmp_path, agents=[RUN])("state", match="m")["seat"] == 0
    Table(tmp_path).refuses("state", "name that agent", match="m")


def test_no_request_and_no_record_imports_code(table, tmp_path, monkeypatch):
    (tmp_path / "unasked.py").write_text("make = None")
    monkeypatch.syspath_prepend(tmp_path)
    name, source = "unasked:make", {"match": "m"}
    table.refuses("start", "not on offer", match="m", choice={"game": "gin"}, opponents=[name])
    record = played(GinRules(target=1), 2).record(["you", name])
    records.write(tmp_path / "m.jsonl", [record])
    table.refuses("state", "name that agent", match="m")
    table.refuses("frame", "no trained agent", source=source, agent=name)
    assert table("frame", source=source)["stand_ins"][1] == "expert"
    agents = [None, Identity("./expert")]
    folder = dataclasses.replace(record, players=["you", "expert"], agents=agents)
    records.write(tmp_path / "m.jsonl", [folder])
    table.refuses("state", "name that agent", match="m")
    assert "unasked" not in sys.modules


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "table.example"},
        {"origin": "http://table.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(table, tmp_path, headers):
    asked = {"match": "m", "choice": {"game": "gin"}, "opponents": ["random"]}
    assert table.http.post("/api/start", json=asked, headers=headers).status_code in (400, 403)
    assert not list(tmp_path.iterdir())


def test_it_keeps_to_its_folder(tmp_path):
    (folder := tmp_path / "matches").mkdir()
    save(tmp_path, "outside", dealt())
    (folder / "link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    table = Table(folder)
    for name in ("../outside", str(tmp_path / "outside"), "link", ""):
        table("state", 404, match=name)
        table("page", 404, file=name)
    table("start", 404, match="../new", choice={"game": "gin"}, opponents=["random"])
    data = (tmp_path / "outside.jsonl").read_bytes()
    assert table.http.post("/api/upload?name=../../up.jsonl", content=data).status_code == 200
    assert [path.parent for path in tmp_path.rglob("up.*")] == [folder / "opened"]
    assert table("library")["matches"] == []


def test_bad_requests_and_bad_files_are_told_why(table, tmp_path, monkeypatch):
    for body in (b"", b"[", b'{"match": 1}', b"\xff", b'{"match": "m", "seed": 1}'):
        assert table.http.post("/api/state", content=body).status_code == 400
    (tmp_path / "cut.jsonl").write_text('{"version":1,"rul')
    save(tmp_path, "m", dealt())
    listed = {each["match"]: each for each in table("library")["matches"]}
    assert "fault" in listed["cut"] and "fault" not in listed["m"]
    turn = {"match": "m", "version": table("version", match="m")["version"]}
    table.refuses("move", "you must draw first", move="discard KD", **turn)
    table.refuses("advance", "person's turn", **turn)
    table.refuses("undo", "no move to take back", **turn)
    table.refuses("rules", "no option 'colour'", game="gin", options={"colour": "red"})
    assert (
        "not a file of matches" in table.http.post("/api/upload", content=b"words").json()["error"]
    )
    monkeypatch.setattr(_server, "UPLOAD_LIMIT", 10)
    assert table.http.post("/api/upload", content=b" " * 11).status_code == 413
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seed": None}, "is damaged, or cut off. Open another copy"),
        ({"scores": [5, 0]}, "is damaged, or cut off. Open another copy"),
        ({"actions": ["draw stock"] * 2}, "is damaged at move 2."),
        ({"version": 2}, "Upgrade paynme"),
    ],
    ids=str,
)
def test_a_damaged_match_is_told_in_the_same_plain_words_everywhere(table, tmp_path, change, words):
    sound = dealt().record(["you", "greedy"]).to_json()
    (tmp_path / "m.jsonl").write_text(bad := json.dumps(json.loads(sound) | change))
    file = table.http.post("/api/upload", content=f"{sound}\n{bad}").json()["file"]
    assert words in table("library")["matches"][0]["fault"]
    assert words in table("page", file=file)["matches"][1]["fault"]
    table.refuses("state", words, match="m")
    for source in ({"match": "m"}, {"file": file, "index": 1}):
        table.refuses("frame", words, source=source)


def test_a_named_file_is_read_a_page_at_a_time_past_a_bad_line(tmp_path):
    line = played(RummyRules(target=1), 2).record().to_json()
    (file := tmp_path / "arena.jsonl").write_text("\n".join([line] * 2000 + ["{", line]))
    table = Table(tmp_path / "matches", files=[file])
    (listed,) = table("library")["files"]
    page = table("page", file=listed["file"], start=2000)
    assert page["count"] == 2002 and "Line 2001" in page["matches"][0]["fault"]
    assert table("frame", source={"file": listed["file"], "index": 2001})["seat"] is None
    table("frame", 404, source={"file": listed["file"], "index": 2002})


@pytest.mark.parametrize("bad", [b'{"version":1,"r\xff', b"\0" * 9, b"{", b"x" * 2**22], ids=len)
def test_a_damaged_line_hides_no_other_match(table, bad):
    line = dealt().record().to_json().encode()
    file = table.http.post("/api/upload", content=b"\n".join([bad, line, bad, line])).json()["file"]
    faults = [match.get("fault", "")[:6] for match in table("page", file=file, start=0)["matches"]]
    assert faults == ["Line 1", "", "Line 3", ""]
    assert table("frame", source={"file": file, "index": 3})["seat"] is None
    table("frame", 400, source={"file": file, "index": 2})


def test_content_types_do_not_depend_on_the_machine(table, monkeypatch):
    kinds = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
    kinds |= {".svg": "image/svg+xml", ".ts": "text/plain"}
    monkeypatch.setattr("starlette.responses.guess_type", lambda name: ("application/x-odd", None))
    assert table.http.get("/").headers["Content-Type"].startswith("text/html")
    for path in _server.PAGE.rglob("*.*"):
        reply = table.http.get(f"/{path.relative_to(_server.PAGE).as_posix()}")
        assert reply.headers["Content-Type"].partition(";")[0] == kinds[path.suffix]


@pytest.mark.slow
def test_the_command_refuses_a_folder_or_a_port_in_use_and_stops_quietly(tmp_path, capsys):
    def refusal(*words):
        assert main(["table", "--no-browser", "--matches", str(tmp_path), *words]) == 2
        return capsys.readouterr().err

    with table_process(tmp_path) as (process, address):
        assert address.startswith("http://127.0.0.1:")
        assert "another table keeps its matches" in refusal("--port", "0")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen on port" in refusal("--port", str(taken.getsockname()[1]))
    assert "unknown agent" in refusal("nobody", "--port", "0")
    assert "No such file" in refusal("--open", str(tmp_path / "none.jsonl"), "--port", "0")


LOST_CTRL_C = """
import pathlib, signal, sys
from paynme_web import serve

class Finaliser:
    def __del__(self):  # Python drops what is raised here, as in the clean-up after an import
        signal.raise_signal(signal.SIGINT)

serve(pathlib.Path(sys.argv[1]), port=0, listening=lambda address: Finaliser())
"""


@pytest.mark.slow
def test_ctrl_c_is_not_lost_once_the_address_is_out(tmp_path):
    command = [sys.executable, "-c", LOST_CTRL_C, str(tmp_path)]
    assert subprocess.run(command, timeout=60).returncode == -signal.SIGINT
