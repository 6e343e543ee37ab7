import dataclasses
import functools
import gzip
import json
import threading

import numpy as np
import pytest

import make_quiz
from paynme_agents import make_agent, quiz, text_agent
from paynme_agents.quiz._questions import kind_of, shipped
from paynme_cli.main import main
from paynme_env import GAMES, Game, GinRules, PayMeRules, RummyRules
from support.chat_server import last_legal, legal_moves, serving
from support.paths import ROOT, SAMPLES

SAMPLE, ANSWERS = SAMPLES / "quiz-v1.json.gz", SAMPLES / "quiz-answers-v1.jsonl"
RELEASED = {
    "gin-quiz-1": "503d189bcefa9a3f",
    "rummy-quiz-1": "8e064108ad2f30a1",
    "pay-me-quiz-1": "324a94ca7397eff3",
}
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def small():
    return quiz.load(SAMPLE)


def acting(act, **attributes):
    """A factory of agents with this `act(observation, mask)`."""
    return lambda rules, seed: type("Agent", (), {"act": staticmethod(act), **attributes})()


def lowest(observation, mask):
    return mask.argmax(axis=1)


def answers_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


# The figures


def test_the_figures_are_the_means_of_the_moves_losses(small):
    found = quiz.take(acting(lowest), small).to_dict(worst=2)
    first = [min(own.losses, key=small.rules.action_id) for own in small.questions]
    losses = [own.losses[move] for own, move in zip(small.questions, first, strict=True)]
    low, high = found["points_lost_ci"]
    assert found["answers"] == first and found["questions"] == 12 and found["faults"] == 0
    assert low < found["points_lost"] == pytest.approx(np.mean(losses)) and np.mean(losses) < high
    assert [row["points_lost"] for row in found["worst"]] == sorted(losses)[:-3:-1]
    assert set(found["kinds"]) == {"draws", "discards", "going out"}
    for kind, row in found["kinds"].items():
        own = [loss for loss, q in zip(losses, small.questions, strict=True) if q.kind == kind]
        assert (row["questions"], row["points_lost"]) == (len(own), pytest.approx(np.mean(own)))


def test_the_best_moves_lose_nothing_but_are_not_certain_to(small):
    best = {own.prompt(): own.best for own in small.questions}
    result = quiz.take(text_agent(best.__getitem__), small)
    assert result.points_lost.value == result.points_lost.low == 0 < result.points_lost.high
    assert result.to_dict()["worst"] == []


def test_a_part_is_compared_with_the_built_in_agents_on_that_part(small):
    result = quiz.take("greedy", small, questions=5)
    found = result.to_dict()
    assert found["built_in"]["greedy"]["points_lost"] == found["points_lost"]
    assert found["built_in"]["random"]["questions"] == 5 and "PARTIAL" in str(result)


@pytest.mark.parametrize(
    "agent",
    [
        acting(lambda observation, mask: mask.argmin(axis=1)),
        acting(lambda observation, mask: np.array([-1])),
        text_agent(lambda prompt: "Pass the salt, please?\x1b[2J"),
    ],
)
def test_a_fault_counts_as_the_worst_move(small, agent):
    result = quiz.take(agent, small)
    assert result.losses == [max(own.losses.values()) for own in small.questions]
    assert "12 questions got no legal move" in str(result) and "\x1b" not in str(result)


def test_the_kinds_of_decision():
    game = Game.from_deal(PayMeRules(), hands=["9H 9S KD", "4C 6D QS"], face_up="9D", stock="7C")
    drawn = game.copy()
    drawn.step("draw stock")
    assert (kind_of(game), kind_of(drawn)) == ("draws", "discards")
    game.step("draw discard")
    assert kind_of(game) == "going out"
    hands = ["9H 9S KD 2C 4D 6S 8H 10C QS AH", "3C 5D 7S 9C JH KS 2D 4H 6C 8D"]
    game = Game.from_deal(RummyRules(), hands=hands, face_up="9D")
    game.step("draw discard")
    assert kind_of(game) == "melds"


# Any agent


def test_an_agent_with_a_context_gets_its_seats_whole_match(small):
    told = []

    def act(observation, mask, context):
        assert context.is_first.all() and context.slot[0] < context.num_slots
        told.append((context.events[0], context.recent(4)[0].tolist()))
        return lowest(observation, mask)

    quiz.take(acting(act), small)
    games = [own.game() for own in small.questions]
    assert told == [(g.events(g.player), g.recent(g.player, 4).tolist()) for g in games]


def test_a_stateful_agent_is_new_for_each_question_and_sees_its_seats_turns(small):
    made = []

    class Stateful:
        stateful = True

        def __init__(self, rules, seed):
            self.seen = []
            made.append(self)

        def act(self, observation, mask):
            self.seen.append(observation[0].tolist())
            return lowest(observation, mask)

    quiz.take(Stateful, small, questions=3)
    for agent, question in zip(made, small.questions[:3], strict=True):
        seat, game, seen = question.game().player, question.record.start(), []
        for action in [*question.record.actions, question.best]:
            seen += [game.observe(seat).tolist()] * (game.player == seat)
            game.step(action)
        assert agent.seen == seen


def test_a_seed_repeats_an_agents_chances(small):
    def guess(observation, mask):
        return np.array([np.random.choice(mask[0].nonzero()[0])])

    for agent in ("random", acting(guess)):
        one, same, other = (quiz.take(agent, small, seed=seed).answers for seed in (1, 1, 2))
        assert one == same != other


def test_an_agents_error_stops_the_quiz_and_names_the_question(small):
    with pytest.raises(ValueError, match="'mine' failed at question 1: ZeroDivisionError"):
        quiz.take(acting(lambda observation, mask: 1 / 0), small, name="mine")
    with pytest.raises(ValueError, match=r"its actions must have shape \(1,\)"):
        quiz.take(acting(lambda observation, mask: mask[0]), small)


# Keeping the answers


class Model:
    """Its first answer to each prompt is unreadable, and it fails after so many calls."""

    __module__, identity = "models", "the model"  # as the stored sample names it

    def __init__(self, most=np.inf):
        self.most, self.prompts, self.lock = most, [], threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            if len(self.prompts) >= self.most:
                raise OSError("the server is down")
            self.prompts.append(prompt)
        return legal_moves(prompt)[-1] if "You answered" in prompt else "Hm."


@pytest.mark.parametrize("concurrency", [1, 4])
def test_after_a_stop_no_call_is_made_twice(small, tmp_path, concurrency):
    first, second, out = Model(most=9), Model(), tmp_path / "answers.jsonl"
    with pytest.raises(ValueError, match="the server is down"):
        quiz.take(text_agent(first, concurrency=concurrency), small, out=out)
    result = quiz.take(text_agent(second), small, out=out)
    assert len({*first.prompts, *second.prompts}) == 24 == 9 + len(second.prompts)
    assert result.losses == quiz.take(text_agent(Model()), small).losses
    kept = [[call["answer"] for call in line["attempts"]] for line in answers_in(out)]
    assert sorted(kept) == sorted(["Hm.", answer.move] for answer in result.answers)
    assert list(tmp_path.iterdir()) == [out]


def test_a_line_that_is_cut_off_or_wrong_is_asked_again(small, tmp_path):
    whole = quiz.take("greedy", small, out=(out := tmp_path / "answers.jsonl"))
    lines = out.read_text().splitlines()
    lines[1] = '{"version": 1, "question": 0, "move": "fold"}'
    out.write_text("\n".join(lines)[:-5])
    with pytest.warns(UserWarning, match="line (2|13), .* left out") as warned:
        assert quiz.take("greedy", small, out=out).answers == whole.answers
    assert len(warned) == 2


def test_answers_are_never_mixed(small, tmp_path):
    model, out = text_agent(Model()), tmp_path / "answers.jsonl"
    quiz.take(model, small, questions=2, out=out)
    kept, shorter = out.read_bytes(), dataclasses.replace(small, questions=small.questions[1:])
    for cause, take in {
        "to another quiz": functools.partial(quiz.take, model, shorter),
        "of another agent": functools.partial(quiz.take, "greedy", small),
        "other weights, code or settings": lambda out: quiz.take(
            text_agent(Model(), retries=2), small, out=out
        ),
        "for the seed 0": functools.partial(quiz.take, model, small, seed=1),
    }.items():
        with pytest.raises(ValueError, match=cause):
            take(out=out)
    assert out.read_bytes() == kept
    out.write_text("my notes\n")
    with pytest.raises(ValueError, match="is not a quiz's answers"):
        quiz.take(model, small, out=out)
    assert out.read_text() == "my notes\n"


def test_the_stored_sample_of_answers_goes_on(small, tmp_path):
    (out := tmp_path / "answers.jsonl").write_bytes(ANSWERS.read_bytes())
    result = quiz.take(text_agent(model := Model()), small, questions=3, out=out)
    assert [answer.move for answer in result.answers[:2]] == [
        a["move"] for a in answers_in(ANSWERS)
    ]
    assert len(model.prompts) == 2 and result.answers[0].attempts[0]["answer"] == "Hm."


# The command


@slow
def test_a_model_is_asked_once_for_each_question(small, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = ["quiz", "llm=mine", "--quiz", str(SAMPLE), "--json"]
    with serving(monkeypatch) as server:
        server.reply = lambda prompt: (401, {"message": "bad key"})
        assert main(words) == 2
        server.reply, server.requests[:] = last_legal, []
        assert main([*words, "--questions", "5"]) == 0
        assert "about 5 requests" in capsys.readouterr().err
        assert main(words) == 0
        asked = [request["messages"][0]["content"] for request in server.requests]
    found = json.loads(capsys.readouterr().out)
    assert (found["name"], found["questions"], found["faults"]) == ("llm=mine", 12, 0)
    assert sorted(asked) == sorted(own.prompt() for own in small.questions)
    assert all("HISTORY" in prompt for prompt in asked)
    (kept,) = tmp_path.glob("quiz-*.jsonl")
    assert [line["attempts"][0]["prompt_tokens"] for line in answers_in(kept)] == [11] * 12


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--quiz", "poker"], "there is no quiz 'poker'"),
        (["--quiz", str(ANSWERS)], "is not a quiz"),
        (["--quiz", str(SAMPLE), "--questions", "13"], "questions must be"),
        (["--quiz", str(SAMPLE), "--worst", "-1"], "--worst must be"),
        (["--quiz", str(SAMPLE), "--out", "no/such/folder.jsonl"], "cannot write"),
    ],
)
def test_a_mistake_gets_its_cause(flags, cause, capsys):
    assert main(["quiz", "greedy", *flags]) == 2
    assert cause in capsys.readouterr().err


# The files


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"actions": [9999]}, "has no action 9999"),
        ({"actions": [2]}, "move 1"),
        ({"kind": "riddles"}, "no question is of the kind"),
        ({"moves": {"draw stock": [0, 0], "discard AS": [1, 0]}}, "not the legal ones"),
        ({"moves": {"draw stock": [0, 0], "draw discard": [float("nan"), 0]}}, "damaged"),
    ],
)
def test_a_damaged_question_is_refused(tmp_path, change, cause):
    stored = json.loads(gzip.decompress(SAMPLE.read_bytes())) | {"built_in": {}}
    stored["questions"][0] |= change
    (path := tmp_path / "quiz.json.gz").write_bytes(gzip.compress(json.dumps(stored).encode()))
    with pytest.raises(ValueError, match=cause):
        quiz.take("greedy", path)


@slow
@pytest.mark.parametrize("game", GAMES)
def test_the_shipped_quizzes_are_frozen_and_are_those_that_were_measured(game):
    asked = quiz.load(game)
    assert set(shipped()) == set(RELEASED) and RELEASED[asked.name] == asked.sha256[:16]
    assert len({own.record.seed for own in asked.questions}) == len(asked.questions) <= 1000
    measured = json.loads((ROOT / "benchmarks/results/quiz.json").read_text())
    for measure in ("agents", "values", "flattery"):  # the arena's ratings use no question
        assert measured[f"{game} {measure}"]["sha256"] == asked.sha256
    answers = quiz.take("greedy", asked, questions=100).answers
    assert [answer.move for answer in answers] == asked.built_in["greedy"][:100]


# Making one


def test_values_do_not_depend_on_the_hidden_cards():
    rules, hand = GinRules(), "9H 9S KD 2C 4D 6S 8H 10C QS AH"
    worths = []
    for other in ("3C 5D 7S 9C JH KS 2D 4H 6C 8D", "AC AD AS 3S 3H 3D 7C 7H 7D 7S"):
        game = Game.from_deal(rules, hands=[hand, other], face_up="9D", seed=len(worths))
        look = make_quiz.Look(make_agent("champion", rules), game, np.random.default_rng(0))
        worths.append(look.worths(game.legal_actions(), 16))
    assert (worths[0] == worths[1]).all() and worths[0].std() > 0


class Noisy:
    """In place of a `Look`: moves with known values, and noise."""

    def __init__(self, values, seed):
        self.values, self.rng = np.array(values), np.random.default_rng(seed)

    def worths(self, moves, deals):
        return self.values[moves] + self.rng.normal(0, 5, (deals, len(moves)))


def test_a_tie_is_seldom_chosen_and_choosing_does_not_bias_the_values():
    ties = [make_quiz.chosen(Noisy([0, 0, -9], seed), [0, 1, 2]) for seed in range(200)]
    assert sum(map(bool, ties)) < 10
    values, losses = [-0.8, 0, -9], []
    for seed in range(400):
        if needs := make_quiz.chosen(Noisy(values, seed), [0, 1, 2]):
            figures = make_quiz.valued(Noisy(values, 1000 + seed), needs)
            losses.append([figures[move][0] for move in range(3)])
    assert 80 < len(losses) < 320  # so those that were chosen looked better than they are
    assert np.mean(losses, axis=0) == pytest.approx([0.8, 0, 9], rel=0.08, abs=0.01)


@slow
def test_making_goes_on_after_a_stop_and_another_seed_has_other_matches(tmp_path, monkeypatch):
    monkeypatch.setattr(make_quiz, "MATCHES", 2)
    monkeypatch.setattr(make_quiz, "FRESH", (16,))
    monkeypatch.setattr(make_quiz, "built_in_agents", lambda rules: ["greedy"])
    whole, parts, other = (tmp_path / f"{name}.json.gz" for name in ("whole", "parts", "other"))
    for path, seed, questions in [(whole, 1, 3), (parts, 1, 1), (parts, 1, 3), (other, 2, 1)]:
        make_quiz.make("gin", path, seed, questions)
    made = quiz.load(whole)
    assert made.questions == quiz.load(parts).questions and len(made.built_in["greedy"]) == 3
    assert quiz.load(other).questions[0].record.seed not in {q.record.seed for q in made.questions}
    with pytest.raises(ValueError, match="with the seed 1"):
        make_quiz.make("gin", whole, 2, 4)
