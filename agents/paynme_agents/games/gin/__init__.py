"""Gin's players."""

from pathlib import Path

from paynme_agents._profile import Profile, Protocol, Temper, register
from paynme_agents.games.gin import _expert, _greedy, _inference, _luck, _position
from paynme_env import GinRules

register(
    Profile(
        rules=GinRules,
        folder=Path(__file__).parent,
        greedy=_greedy.greedy_gin,
        experts=(_expert.SCRIPT,),
        champions=range(1, 2),
        inference=_inference.INFERENCE,
        temper=Temper(1200, noise=20.0, doubt=1.0, trust=0.7, haste=0.0, victory=30.0),
        look=_luck.look_at_gin,
        position_fields=("took",),
        fill_position=_position.fill_position,
        protocols=(Protocol("gin-1", GinRules(), ("greedy", "expert-v0", "champion-v1"), 2000),),
        training={"learning_rate": 2e-3, "gae_lambda": 0.85, "entropy": 0.01, "reward_scale": 0.04},
        self_play={"learning_rate": 3e-3, "entropy": 0.03},
    )
)
