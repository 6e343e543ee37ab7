"""Bradley-Terry ratings on the Elo scale, from who finished ahead of whom."""

import math

import numpy as np
from numpy.typing import NDArray

from paynme_agents.estimates import student

_ELO = 400 / math.log(10)
_ADDED = 0.5  # deals won outright, for each side of each pair: it keeps every rating finite
NO_BOUND = 9999.0  # the end of an interval that the results leave open; JSON has no infinity


def ratings(
    ahead: dict[tuple[int, int], NDArray[np.float64]], agents: int, anchor: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each agent's rating, with the anchor at 0, and the (agents, 2) ends of its interval.

    `ahead[i, j]`, for i < j, is the share of each deal's matches in which i finished ahead of j.
    choix fits the model. The intervals are sandwich estimates over deals, which hold even though
    a deal's matches are dependent, and even if no ratings explain the results exactly.
    """
    import choix

    won, ever_ahead = np.zeros((agents, agents)), np.eye(agents, dtype=bool)
    for (i, j), shares in ahead.items():
        won[i, j], won[j, i] = shares.sum() + _ADDED, (1 - shares).sum() + _ADDED
        ever_ahead[i, j], ever_ahead[j, i] = (shares > 0).any(), (shares < 1).any()
    strength = choix.ilsr_pairwise_dense(won, max_iter=10_000, tol=1e-6)

    deals = len(next(iter(ahead.values())))
    surprise = np.zeros((deals, agents))
    curvature, added = np.zeros((2, agents, agents))
    for (i, j), shares in ahead.items():
        expected = 1 / (1 + math.exp(strength[j] - strength[i]))
        sides = np.zeros(agents)
        sides[i], sides[j] = 1, -1
        surprise[:, [i, j]] += np.outer(shares - expected, [1, -1])
        curvature += (deals + 2 * _ADDED) * expected * (1 - expected) * np.outer(sides, sides)
        added += _ADDED * (expected**2 + (1 - expected) ** 2) * np.outer(sides, sides)
    inverse = np.linalg.inv(curvature + 1)  # the 1 pins the mean, which no difference depends on
    from_anchor = inverse - inverse[anchor]
    variance = np.diag(from_anchor @ (surprise.T @ surprise + added) @ from_anchor.T)
    rated = _ELO * (strength - strength[anchor])
    half = _ELO * student(max(1, deals - 1)) * np.sqrt(variance)
    # Only a chain of wins from an agent to the anchor shows how weak it can be at most.
    chained = np.linalg.matrix_power(ever_ahead, agents)
    low = np.where(chained[:, anchor], rated - half, -NO_BOUND)
    return rated, np.stack([low, np.where(chained[anchor], rated + half, NO_BOUND)], axis=1)
