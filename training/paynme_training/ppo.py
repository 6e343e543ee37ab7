"""PPO in which every seat that the learner holds learns: a rollout, and then an update."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from paynme_agents.selfplay import advantages
from paynme_training.networks import Cards, Choices, module_of
from paynme_training.optimisers import Optimiser
from paynme_training.runs import Arrays
from paynme_training.settings import Settings
from paynme_training.tables import Tables
from paynme_training.team import Team

_VALUE_WEIGHT, _LONGEST_GRADIENT = 0.5, 0.5
_SURE = 0.98  # a decision made with more than this probability has little left to teach
_OWN_MOVES = 0.3  # the share of moves that a pupil makes itself, and so learns to recover from
_DOUBT = 0.02  # the weight spread over the other legal moves, so that PPO will still try them
Batch = dict[str, torch.Tensor]
_SHOWN = ("observation", "action_mask", "events")  # the network's arguments


class PPO:
    """One worker's part. While its tables have a teacher, it imitates that."""

    def __init__(self, settings: Settings, tables: Tables, team: Team, weights: Arrays) -> None:
        self.settings, self.tables, self._team = settings, tables, team
        self.device = torch.device(settings.device)
        network = settings._architecture.build(settings.rules)
        self.module = module_of(network, weights).to(self.device)
        self._is_own = settings._architecture.is_code
        self.optimiser = Optimiser(settings.optimiser, self.module)
        self.holds_back = False
        """Whether it does without the `held_back` moves. Set it only before a match's first."""
        self._not_held_back = torch.as_tensor(~settings._held_back, device=self.device)
        # One more decision than is played gives the last ones their next state.
        shape = settings.rollout_steps + 1, tables.num_envs
        columns: dict[str, Any] = {
            "observation": (torch.float32, network.input_size),
            "action_mask": (torch.bool, settings.rules.num_actions),
            **({"events": (torch.int16, network.history, 3)} if network.history else {}),
            "action": (torch.int64,),
            "log_chance": (torch.float32,),
            "sureness": (torch.float32,),
            "value": (torch.float32,),
        }
        self.rollout = {
            name: torch.zeros((*shape, *size), dtype=kind, device=self.device)
            for name, (kind, *size) in columns.items()
        }
        self._seats, self._ended = np.zeros(shape, np.int64), np.zeros(shape, bool)
        self._rewards = np.zeros((*shape, tables.players), np.float32)

    @torch.no_grad()
    def collect(self, on_step: Callable[[int, Any], bool] | None = None) -> bool:
        """Play a rollout. Returns False if `on_step` stopped it."""
        self.module.eval()
        tables, rollout = self.tables, self.rollout
        for at in range(self.settings.rollout_steps):
            choices = self._decide(at)
            if tables.teacher is None:
                learnt = choices.sample()
                actions = learnt.cpu().numpy()
            else:
                taught, own = tables.advice(), choices.best().cpu().numpy()
                learnt = torch.as_tensor(taught, device=self.device)
                actions = np.where(np.random.random(len(own)) < _OWN_MOVES, own, taught)
            rollout["action"][at], rollout["log_chance"][at] = learnt, choices.log_chance(learnt)
            rollout["sureness"][at] = choices.log_chances.amax(1)
            tables.move(actions)
            self._rewards[at], self._ended[at] = tables.step.rewards, tables.step.ended
            if on_step is not None and not on_step(at, actions):
                return False
        self._decide(self.settings.rollout_steps)
        return True

    def _decide(self, at: int) -> Choices:
        """Note the positions at hand in the rollout, and rate them."""
        step, now = self.tables.step, {name: own[at] for name, own in self.rollout.items()}
        shown = step.observation, step.action_mask.view(bool), step.events
        for name, array in zip(_SHOWN, shown, strict=True):
            if array is not None:
                now[name].copy_(torch.from_numpy(array))
        if self.holds_back:
            now["action_mask"].logical_and_(self._not_held_back)
        choices, self.rollout["value"][at] = self._rate(now)
        self._seats[at] = step.seat
        if not math.isfinite(choices.log_chances.sum() + now["value"].sum()):
            raise ValueError(
                "the network gave numbers that are not finite: try a lower learning_rate"
            )
        return choices

    def _rate(self, batch: Batch) -> tuple[Choices, torch.Tensor]:
        if isinstance(self.module, Cards) and not self._is_own:
            return self.module.rate(batch["observation"], batch["action_mask"])
        events = [batch["events"].long()] if "events" in batch else []
        logits, values = self.module(batch["observation"], batch["action_mask"], *events)
        return Choices(logits, batch["action_mask"]), values

    def update(self, remaining: float) -> dict[str, float]:
        """Learn from the rollout. Returns figures for the log, from its last batch.

        The learning rate and the bonuses fall with the share of the run that is `remaining`.
        """
        learning_rate = self.settings.learning_rate * remaining
        self.module.train()
        is_taught, figures = self.tables.teacher is not None, Batch()
        for batch in self._batches(keep_all=is_taught):
            loss, figures = self._imitation(batch) if is_taught else self._loss(batch, remaining)
            (loss / self._team.size).backward()
            self._team.add_up(*self.optimiser.gradients)
            self.optimiser.step(learning_rate, 1.0 if is_taught else _LONGEST_GRADIENT)
        for buffer in self.module.buffers() if self._is_own else ():
            self._team.follow_leader(buffer)
        return {name: float(figure.detach()) for name, figure in figures.items()}

    def _batches(self, keep_all: bool) -> Iterator[Batch]:
        """Of about `batch_size` in all. Every worker makes the same number."""
        settings, values = self.settings, self.rollout["value"].cpu().numpy()
        paid = self._rewards * np.float32(settings._critic.scale)
        found, kept = advantages(
            self._seats, paid, self._ended, values, settings.gamma, settings.gae_lambda
        )
        if not keep_all:
            is_open = self.rollout["sureness"].cpu().numpy() <= math.log(_SURE)
            kept &= is_open | (np.random.random(kept.shape) < settings.sure_share)
        rows = np.flatnonzero(kept) if kept.sum() > 1 else np.arange(kept[:-1].size)
        counts = self._team.gathered(len(rows))
        batches = int(max(1, min(sum(counts) // settings.batch_size, min(counts) // 2)))
        columns = self.rollout | {"advantage": torch.as_tensor(found, device=self.device)}
        flat = {name: own.flatten(0, 1) for name, own in columns.items() if name != "sureness"}
        for _ in range(settings.epochs):
            order = torch.as_tensor(np.random.permutation(rows), device=self.device)
            for chosen in order.tensor_split(batches):
                yield {name: own.index_select(0, chosen) for name, own in flat.items()}

    def _loss(self, batch: Batch, remaining: float) -> tuple[torch.Tensor, Batch]:
        (choices, values), clip = self._rate(batch), self.settings.clip_range
        advantage = batch["advantage"]
        value_loss = torch.nn.functional.mse_loss(values, batch["value"] + advantage)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = (choices.log_chance(batch["action"]) - batch["log_chance"]).exp()
        gain = torch.minimum(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip)).mean()
        entropy = choices.entropy().mean()
        bonus = self.settings.entropy * entropy
        if self.settings.doubt:
            bonus = bonus + self.settings.doubt * _mean_log_chance(choices).mean()
        figures = {
            "train/value_loss": value_loss,
            "train/policy_gain": gain,
            "train/entropy": entropy,
        }
        left = remaining + self.settings.bonus_floor * (1 - remaining)
        return _VALUE_WEIGHT * value_loss - gain - left * bonus, figures

    def _imitation(self, batch: Batch) -> tuple[torch.Tensor, Batch]:
        """The critic learns too, or PPO's first updates would be noise."""
        choices, values = self._rate(batch)
        agreeing = choices.log_chance(batch["action"])
        doubting = _mean_log_chance(choices)
        errors = values - batch["value"] - batch["advantage"]
        loss = errors**2 - (1 - _DOUBT) * agreeing - _DOUBT * doubting
        return loss.mean(), {"clone/agreement": (choices.best() == batch["action"]).float().mean()}

    def weights(self) -> Arrays:
        return _arrays(self.module.state_dict())

    def optimiser_state(self) -> Arrays:
        return _arrays(self.optimiser.state)


def _mean_log_chance(choices: Choices) -> torch.Tensor:
    """Over the legal actions. Its slope stays steep where an action's chance is nearly nil."""
    return (choices.log_chances * choices.real).sum(1) / choices.real.sum(1)


def _arrays(tensors: Batch) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
