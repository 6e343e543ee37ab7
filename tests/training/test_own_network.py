import sys

import gymnasium
import numpy as np
import pytest

from paynme_agents import arena, make_agent, studies
from paynme_agents.session import Session
from paynme_cli.main import main
from paynme_env import Game, records
from paynme_training import Run, resume, train
from support import nets
from support.small import PAY_ME, RUMMY, flags, positions, same_arrays, tiny


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rules"), [("Plain", PAY_ME), ("WithFeatures", RUMMY), ("WithTotals", PAY_ME)]
)
def test_it_trains_repeats_plays_and_resumes(name, rules, tmp_path):
    network = f"support.nets:{name}"
    settings = tiny(rules, policy=network, opponent="self", pool_share=0.5, reward="match")
    first, again = (train(settings, tmp_path / folder, False) for folder in "ab")
    assert same_arrays(first._checkpoint.weights, again._checkpoint.weights)
    agent, (observations, masks) = make_agent(f"{first.folder}@{network}", rules), positions(rules)
    actions = agent.act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()
    assert (agent.evaluate(observations, masks)[0].argmax(axis=1) == actions).all()
    assert resume(f"{first.folder}@{network}", False, steps=768).steps == 768
    assert not same_arrays(Run(first.folder)._checkpoint.weights, again._checkpoint.weights)


@pytest.mark.slow
def test_a_folder_alone_imports_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "your_nets.py").write_text("from support.nets import Plain as Net\n")
    assert main(["train", "--out", "mine", "--policy", "your_nets:Net", *flags(width=None)]) == 0
    del sys.modules["your_nets"]
    assert Run("mine").steps == 512
    assert main(["arena", "mine", "greedy"]) == main(["train", "--resume", "mine"]) == 2
    assert "mine@your_nets:Net" in capsys.readouterr().err and "your_nets" not in sys.modules
    assert main(["train", "--resume", "mine@your_nets:Net", "--steps", "768"]) == 0
    result = arena.play(["mine/best.safetensors@your_nets:Net", "greedy"], PAY_ME, 2, luck=False)
    assert result.to_dict()["agents"][0]["weights_sha256"]
    with pytest.raises(ValueError, match=r"do not fit support\.nets:WithFeatures"):
        make_agent("mine@support.nets:WithFeatures", PAY_ME)
    del sys.modules["your_nets"]


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ("support.nets:Missing", "cannot load network"),
        ("support.small:tiny", "must be a torch.nn.Module class"),
        ("support.nets:ValuesInAColumn", r"\(3,\), not \(3, 109\) and \(3, 1\)"),
        ("support.nets:WrongSize", r"forward on \d+ inputs failed"),
        ("support.nets:NeverShaped", r"spare\.weight is lazy"),
        ("support.nets:WithBfloat16", "half_as_long is no tensor of a type that numpy has"),
        ("torch.nn:Linear", r"Linear\(rules\) failed: TypeError"),
    ],
)
def test_a_wrong_network_is_refused_before_a_folder_is_made(network, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(tiny(policy=network), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_how_weights_lie_in_memory_changes_nothing_that_is_learnt(optimiser, tmp_path):
    def learnt(name):
        network = f"support.nets:{name}"
        run = train(tiny(policy=network, optimiser=optimiser, steps=256), tmp_path / name, False)
        resumed = resume(run.folder, False, steps=768, policy=network)
        return run._checkpoint.weights, resumed._checkpoint.weights

    (half_way, plain), (_, strided) = learnt("Assorted"), learnt("Strided")
    for name in ("moves", "gain", "picture.weight", "body.0.weight", "by_count.weight"):
        moved = np.abs(plain[name] - half_way[name]).max()
        assert np.abs(plain[name] - strided[name]).max() < 0.02 * moved, name
    assert np.array_equal(plain["first.weight"], plain["second.weight"])
    assert all(np.array_equal(plain[n], half_way[n]) for n in ("frozen.weight", "unused.weight"))


def test_weights_are_refused_to_a_class_that_now_reads_other_features(tmp_path, monkeypatch):
    name = f"{tmp_path}@support.nets:LookingAhead"
    train(tiny(policy="support.nets:LookingAhead", lookahead=False), tmp_path, False)
    make_agent(name, PAY_ME)
    monkeypatch.setattr(nets, "LookingAhead", nets.WithFeatures)
    for use in (lambda: make_agent(name, PAY_ME), lambda: resume(name, False, steps=768)):
        with pytest.raises(ValueError, match=r"fitted to the features solver\S+\+lookahead"):
            use()
    assert Run(tmp_path).settings.steps == 512


@pytest.mark.slow
def test_one_that_reads_the_history_gets_the_same_events_wherever_it_plays(tmp_path):
    network = "support.nets:WithHistory"
    settings = tiny(policy=network, opponent="self", pool_share=0.5, also=["ace_high=yes"])
    name = f"{train(settings, tmp_path / 'run', False).folder}@{network}"
    agent = make_agent(name, PAY_ME)

    def check(record, seat):
        game = record.start()
        for action in record.actions:
            if game.player == seat:
                seen = [game.observe(seat)], [game.action_mask()], [game.recent(seat, 5)]
                assert PAY_ME.action_name(agent.evaluate(*seen)[0].argmax()) == action
            game.step(action)

    arena.play([name, "greedy"], PAY_ME, 1, record=tmp_path / "all.jsonl", luck=False)
    for record in records.read(tmp_path / "all.jsonl"):
        check(record, 1 - record.players.index("greedy"))
    session = Session(Game(PAY_ME, 1).record(["you", name]), seat=0)
    while not session.over:
        if session.persons_turn:
            session.person_moves(session.game.legal_actions()[0])
        else:
            session.agent_moves()
    check(session.record, 1 - session.seat)
    assert studies.play([name, name], PAY_ME, 3).points.shape == (3, 2)
    gymnasium.make("paynme/PayMe-v0", opponent=name).reset(seed=1)
    with pytest.raises(ValueError, match="needs `events`"):
        agent.evaluate(*positions(PAY_ME))
