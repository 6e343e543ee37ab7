"""Networks as users write them, and some that are wrong."""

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
