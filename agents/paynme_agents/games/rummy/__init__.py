"""Rummy's players."""

from pathlib import Path

from paynme_agents._profile import Guide, Profile, Protocol, Temper, register
from paynme_agents.games.rummy import _expert, _greedy, _inference, _luck, _position
from paynme_env import RummyRules

register(
    Profile(
        rules=RummyRules,
        folder=Path(__file__).parent,
        greedy=_greedy.greedy_rummy,
        experts=(_expert.SCRIPT,),
        champions=range(2),
        inference=_inference.INFERENCE,
        temper=Temper(4000, noise=45.0, doubt=3.0, trust=0.5, haste=0.0, victory=60.0),
        guide=Guide(240, turns=2, trust=0.5),
        look=_luck.look_at_rummy,
        position_fields=("table", "mine", "sizes", "took", "melded"),
        fill_position=_position.fill_position,
        protocols=(
            Protocol(
                "rummy-1", RummyRules(), ("greedy", "expert-v0", "champion-v0", "champion-v1"), 1000
            ),
        ),
        training={"learning_rate": 2e-3, "gae_lambda": 0.85, "entropy": 0.01, "reward_scale": 0.02},
        self_play={"learning_rate": 6e-3, "gae_lambda": 0.95, "entropy": 0.03},
        match_play={"learning_rate": 4e-3, "entropy": 0.025},
    )
)
