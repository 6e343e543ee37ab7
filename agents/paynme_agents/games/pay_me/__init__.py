"""Pay Me's players."""

from pathlib import Path

from paynme_agents._profile import Profile, Protocol, Temper, register
from paynme_agents.games.pay_me import _expert, _greedy, _inference, _luck, _position
from paynme_env import PayMeRules

register(
    Profile(
        rules=PayMeRules,
        folder=Path(__file__).parent,
        greedy=_greedy.greedy_pay_me,
        experts=_expert.SCRIPTS,
        champions=range(2),
        inference=_inference.INFERENCE,
        temper=Temper(3000, noise=10.0, doubt=0.7, trust=1.0, haste=0.3, victory=15.0),
        look=_luck.look_at_pay_me,
        position_fields=("declarer",),
        fill_position=_position.fill_position,
        protocols=(
            Protocol(
                "pay-me-1",
                PayMeRules(),
                ("greedy", "expert-v0", "champion-v0", "champion-v1"),
                2000,
            ),
        ),
        training={"learning_rate": 2e-3, "gae_lambda": 0.7, "entropy": 0.003, "reward_scale": 0.05},
        self_play={
            "width": 24,
            "lookahead": True,
            "batch_size": 1024,
            "learning_rate": 5e-3,
            "gae_lambda": 0.55,
            "entropy": 0.01,
        },
    )
)
