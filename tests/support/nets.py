"""Networks as users write them, and some that are wrong."""

import numpy as np
import torch

from paynme_env.features import SolverFeatures


class Plain(torch.nn.Module):
    def __init__(self, rules, inputs=None):
        super().__init__()
        inputs = inputs or rules.observation_size
        self.body = torch.nn.Sequential(
            torch.nn.BatchNorm1d(inputs), torch.nn.Linear(inputs, 16), torch.nn.ReLU()
        )
        self.logits, self.value = torch.nn.Linear(16, rules.num_actions), torch.nn.Linear(16, 1)

    def forward(self, observation, action_mask):
        assert (observation.dtype, action_mask.dtype) == (torch.float32, torch.bool)
        hidden = self.body(observation)
        return self.logits(hidden).masked_fill(~action_mask, -torch.inf), self.value(hidden)[:, 0]


class WithFeatures(Plain):
    features = True

    def __init__(self, rules):
        super().__init__(rules, SolverFeatures(rules).size)


class WithTotals(Plain):
    def __init__(self, rules):
        features = SolverFeatures(rules, version=1)
        super().__init__(rules, features.size)
        self.features = features


class ValuesInAColumn(Plain):
    def forward(self, observation, action_mask):
        logits, values = super().forward(observation, action_mask)
        return logits, values[:, None]


class WrongSize(Plain):
    features = True


class Assorted(torch.nn.Module):
    """A little of all that torch offers. `laid_out` decides how its weights lie in memory."""

    def __init__(self, rules):
        super().__init__()
        nn = torch.nn
        self.body = nn.Sequential(nn.LazyLinear(32), nn.LazyBatchNorm1d(), nn.Dropout(0.1))
        self.picture = nn.Conv2d(2, 2, 3, padding=1)
        self.first, self.second = nn.Linear(32, 32), nn.Linear(32, 32)
        self.second.weight = self.first.weight
        self.frozen, self.unused = nn.Linear(32, 32).requires_grad_(False), nn.Linear(32, 32)
        self.normed = nn.utils.parametrizations.weight_norm(nn.Linear(32, 32))
        self.by_count = nn.Embedding(rules.num_actions + 1, 32, sparse=True)
        self.moves = nn.Parameter(torch.randn(rules.num_actions, 32) / 10)
        self.gain, self.value = nn.Parameter(torch.ones(32)), nn.Linear(32, 1).double()
        self.register_buffer("floor", torch.full((32,), -torch.inf))
        self.register_buffer("noise", torch.tensor(np.random.random(32)).float())
        self.laid_out()

    def laid_out(self):
        pass

    def forward(self, observation, action_mask):
        hidden = self.body(observation).view(-1, 2, 4, 4)
        hidden = self.picture(hidden).flatten(1) + self.by_count(action_mask.sum(1)) + self.noise
        for layer in (self.first, self.second, self.frozen, self.normed):
            hidden = (hidden + layer(hidden)).tanh().maximum(self.floor)
        hidden = hidden * self.gain + torch.zeros(32)
        return hidden @ self.moves.T, self.value(hidden.double())[:, 0]


class Strided(Assorted):
    def laid_out(self):
        self.moves.data = self.moves.data.T.contiguous().T
        self.gain.data = self.gain.data.repeat_interleave(2)[::2]
        self.picture.to(memory_format=torch.channels_last)


class NeverShaped(Plain):
    def __init__(self, rules):
        super().__init__(rules)
        self.spare = torch.nn.LazyLinear(4)


class WithBfloat16(Plain):
    def __init__(self, rules):
        super().__init__(rules)
        self.register_buffer("half_as_long", torch.zeros(2, dtype=torch.bfloat16))


class LookingAhead(WithFeatures):
    def __init__(self, rules):
        super().__init__(rules)
        self.features = SolverFeatures(rules, lookahead=True)


class WithHistory(Plain):
    history = 5

    def __init__(self, rules):
        super().__init__(rules)
        self.seen = torch.nn.Embedding(rules.num_actions + 2, rules.num_actions)

    def forward(self, observation, action_mask, events):
        assert events.dtype == torch.int64 and events.shape[1:] == (5, 3)
        logits, values = super().forward(observation, action_mask)
        return logits + self.seen(events[:, :, 1] + 1).sum(1), values
