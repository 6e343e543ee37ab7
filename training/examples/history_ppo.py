"""Self-play PPO with a network of its own, which reads the round's last events.

python training/examples/history_ppo.py --minutes 1 --seed 0
"""

import argparse
import dataclasses
import time
from typing import Any

import numpy as np
import torch

from paynme_agents import Context, arena
from paynme_agents.selfplay import SelfPlayEnv, SelfPlayStep, advantages
from paynme_env import PayMeRules, Rules
from paynme_env.features import SolverFeatures
from paynme_training.networks import Choices

RULES = PayMeRules()
FEATURES = SolverFeatures(RULES)
EVAL_SEED = 1_000_000_000


@dataclasses.dataclass
class Settings:
    """Each is a flag, such as `--learning-rate`."""

    minutes: float = 1.0  # of training: compiling and evaluations are not counted
    seed: int = 0
    history: int = 8  # events
    width: int = 24
    num_envs: int = 256
    rollout_steps: int = 32
    batch_size: int = 512
    epochs: int = 1
    learning_rate: float = 5e-3  # it falls to zero
    entropy: float = 0.005  # and so does this bonus
    gae_lambda: float = 0.55  # low, since the luck of later draws swamps a move's effect
    clip_range: float = 0.2
    reward_scale: float = 0.05
    evaluations: int = 6
    eval_deals: int = 500

    def __post_init__(self) -> None:
        for name in ("minutes", "rollout_steps", "batch_size", "epochs", "evaluations"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}")


class Network(torch.nn.Module):
    """Scores each card in the hand, in the light of the table and of the round's last events."""

    def __init__(self, width: int, history: int) -> None:
        super().__init__()
        self.history, verbs = history, len(RULES.verbs)
        # An event's fields start at -1, and its action may be the deal, which follows the last id.
        self.seat = torch.nn.Embedding(RULES.players + 1, width)
        self.action = torch.nn.Embedding(RULES.num_actions + 2, width)
        self.moved = torch.nn.Embedding(RULES.action_cards.shape[1] + 1, width)
        self.age = torch.nn.Parameter(torch.zeros(history, width))
        self.story = torch.nn.Linear(width, width)
        self.table = torch.nn.Linear(len(FEATURES.table_names), width)
        self.card = torch.nn.Linear(len(FEATURES.card_names), width)
        self.position = torch.nn.Linear(2 * width, width)
        self.again, self.advice = torch.nn.Linear(width, width), torch.nn.Linear(width, width)
        self.card_score = torch.nn.Linear(width + len(FEATURES.card_names), 1)
        self.verb_score = torch.nn.Linear(width, verbs)
        self.critic, self.value = torch.nn.Linear(2 * width, width), torch.nn.Linear(width, 1)
        for layer in (self.card, self.position, self.again, self.critic):
            torch.nn.init.kaiming_normal_(layer.weight)
        for layer in (self.card_score, self.verb_score):  # so that every action gets tried
            torch.nn.init.normal_(layer.weight, std=0.002)
        self.register_buffer("verbs", torch.tensor(RULES.action_verbs))
        self.register_buffer("named", torch.tensor(RULES.action_cards).T.float())

    def rate(self, features: Any, action_mask: Any, events: Any) -> tuple[Choices, torch.Tensor]:
        """The distribution over each row's legal actions, and its value."""
        seat, action, card = (events.long() + 1).unbind(2)
        told = (self.seat(seat) + self.action(action) + self.moved(card) + self.age).relu()
        story = (told * (action > 0)[:, :, None]).mean(1)  # padding counts for nothing

        table, cards, slots = FEATURES.split(features)
        context = self.table(table) + self.story(story) / 10  # small at first, while it is noise
        each = (self.card(cards) + context[:, None]).relu()
        hand = (each * cards[:, :, :1]).sum(1) / 4  # a card's first feature says that it is held
        pooled = torch.cat([hand, context], 1)
        position, value = self.position(pooled).relu(), self.value(self.critic(pooled).relu())

        # An action's logit is a term for its verb, plus the scores of the cards that it names.
        again = (self.again(each) + self.advice(position)[:, None]).relu()
        by_card = self.card_score(torch.cat([again, cards], 2))[:, :, 0].gather(1, slots.long())
        logits = self.verb_score(position)[:, self.verbs] + by_card @ self.named
        return Choices(logits, action_mask), value[:, 0]


class Player:
    """An agent that plays the network's likeliest move."""

    def __init__(self, network: Network) -> None:
        self.network = network

    @torch.no_grad()
    def act(self, observation: Any, action_mask: Any, context: Context) -> Any:
        features, masks = torch.tensor(FEATURES(observation)), torch.tensor(action_mask)
        events = torch.tensor(context.recent(self.network.history))
        choices, _ = self.network.rate(features, masks, events)
        return choices.best().numpy()


def evaluate(factory: Any, deals: int, seconds: float, moves: int) -> dict[str, Any]:
    """Print and return a point of the curve. Each evaluation has the same deals."""
    result = arena.play([factory, "greedy"], RULES, deals, seed=EVAL_SEED, luck=False)
    own = result.to_dict()["agents"][0]
    rate, (low, high) = own["win_rate"], own["win_rate_ci"]
    wins = f"wins {rate:.1%} ({low:.1%} to {high:.1%}) against greedy"
    print(f"{seconds:4.0f} s {moves:11,} moves: {wins}", flush=True)
    return {"seconds": seconds, "moves": moves, "win_rate": rate, "win_rate_ci": [low, high]}


@torch.no_grad()
def collect(
    env: SelfPlayEnv, step: SelfPlayStep, network: Network, settings: Settings
) -> tuple[SelfPlayStep, list[torch.Tensor]]:
    """Play a rollout from `step`. Returns the step after it, and the columns to learn from."""
    decisions, outcomes = [], []
    for _ in range(settings.rollout_steps):
        shown = [
            torch.from_numpy(part) for part in (step.observation, step.action_mask, step.events)
        ]
        choices, values = network.rate(*shown)
        actions, seat = choices.sample(), step.seat
        step = env.step(actions.numpy())
        decisions.append((*shown, actions, choices.log_chance(actions), values))
        outcomes.append((seat, step.rewards * settings.reward_scale, step.ended, values.numpy()))
    seats, rewards, ended, values = map(np.stack, zip(*outcomes, strict=True))
    advantage, known = advantages(seats, rewards, ended, values, gae_lambda=settings.gae_lambda)
    columns = [*map(torch.stack, zip(*decisions, strict=True)), torch.from_numpy(advantage)]
    return step, [column[torch.from_numpy(known)] for column in columns]


def update(
    network: Network, optimiser: Any, columns: list[torch.Tensor], settings: Settings, left: float
) -> None:
    """PPO's passes over a rollout. `left` is the share of the run that is still to come."""
    optimiser.param_groups[0]["lr"] = settings.learning_rate * left
    size, clip = len(columns[0]), settings.clip_range
    for _ in range(settings.epochs):
        for rows in torch.randperm(size).tensor_split(max(1, size // settings.batch_size)):
            *shown, actions, old_log_chances, old_values, advantage = (c[rows] for c in columns)
            choices, values = network.rate(*shown)
            value_loss = (values - old_values - advantage).square().mean()
            advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
            ratio = (choices.log_chance(actions) - old_log_chances).exp()
            gain = torch.minimum(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip))
            bonus = settings.entropy * left * choices.entropy()
            optimiser.zero_grad()
            (0.5 * value_loss - (gain + bonus).mean()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimiser.step()


def train(settings: Settings) -> tuple[Any, list[dict[str, Any]]]:
    """Returns a factory of the trained agent, and its curve against `greedy`."""
    torch.set_num_threads(1)
    torch.manual_seed(settings.seed)
    env = SelfPlayEnv(
        RULES, settings.num_envs, opponent="self", features=FEATURES, history=settings.history
    )
    network = Network(settings.width, settings.history)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)

    def factory(rules: Rules, seed: int) -> Player:
        return Player(network)

    step, columns = collect(env, env.reset(settings.seed), network, settings)
    update(network, optimiser, columns, settings, left=1)  # the first one compiles
    moves = per_rollout = settings.num_envs * settings.rollout_steps
    seconds, budget, curve = 0.0, 60 * settings.minutes, []
    for point in range(1, settings.evaluations + 1):
        while seconds < budget * point / settings.evaluations:
            started = time.perf_counter()
            step, columns = collect(env, step, network, settings)
            update(network, optimiser, columns, settings, left=1 - seconds / budget)
            seconds, moves = seconds + time.perf_counter() - started, moves + per_rollout
        curve.append(evaluate(factory, settings.eval_deals, seconds, moves))
    return factory, curve


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in dataclasses.asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    train(Settings(**vars(parser.parse_args())))
