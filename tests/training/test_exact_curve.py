import json

import pytest

from paynme_agents.exact import exploitability
from paynme_cli.main import main
from paynme_env import GinRules, PayMeRules
from paynme_training import Run, resume, train, trainer
from paynme_training.curves import plot_runs
from support.small import tiny

TINY_GIN = GinRules(max_rounds=1, ranks=5, suits=2, cards_dealt=3, max_takes=1)


@pytest.mark.slow
def test_each_evaluation_has_the_exploitability_of_its_weights(tmp_path, capsys):
    train(tiny(TINY_GIN, eval_exact=True, snapshots=True, opponent="self"), tmp_path, False)
    assert main(["train", "--resume", str(tmp_path), "--steps", "768", "--json"]) == 0
    run = Run(tmp_path)
    assert [own.steps for own in run.exact_evaluations] == [256, 512, 768]
    for own, weights in zip(run.exact_evaluations, run.snapshots, strict=True):
        assert own.mixed == exploitability(weights, TINY_GIN, mixed=True).exploitability
        assert own.best_move == exploitability(weights, TINY_GIN).exploitability
    assert json.loads(capsys.readouterr().out)["exact_evaluations"][-1] == vars(own)
    mixed = plot_runs({"run": [run]}).axes[2].lines[0]
    assert list(mixed.get_ydata()) == [own.mixed for own in run.exact_evaluations]


@pytest.mark.slow
def test_its_time_is_not_taken_from_training(tmp_path, monkeypatch):
    hours, clock = [], trainer._clock
    monkeypatch.setattr(trainer, "_clock", lambda: clock() + 3600 * len(hours))
    monkeypatch.setattr(trainer.Evaluator, "evaluate_exactly", lambda *_: hours.append(1) or {})
    train(tiny(TINY_GIN, eval_exact=True), tmp_path, False)
    assert len(hours) == 2 and resume(tmp_path, False).seconds < 3600


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (PayMeRules(), "one round"),
        (GinRules(max_rounds=1), "different hands"),
        (GinRules(max_rounds=1, ranks=4, suits=3, cards_dealt=3), "too large"),
    ],
)
def test_a_large_game_is_refused_before_the_run(rules, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(tiny(rules, eval_exact=True), tmp_path / "run", False)
    assert not list(tmp_path.iterdir())
