"""A policy's distribution over the legal actions alone. Few are legal at once, of hundreds."""

import torch

_FORBIDDEN = -60.0  # below the best logit: its chance is nil, but no denormal number, which is slow


class Choices:
    """Each row's legal actions lie side by side in `ids`, and its first one pads the rest."""

    def __init__(self, logits: torch.Tensor, masks: torch.Tensor) -> None:
        rows, actions = masks.nonzero(as_tuple=True)
        counts = torch.bincount(rows, minlength=len(masks))[:, None]
        columns = torch.arange(int(counts.max()), device=masks.device)
        self.real = columns < counts
        self.ids = actions[counts.cumsum(0) - counts + columns * self.real]
        legal = logits.gather(1, self.ids)
        floor = legal.detach().amax(1, keepdim=True) + _FORBIDDEN
        self.log_chances = torch.where(self.real, legal.maximum(floor), floor).log_softmax(1)

    def _at(self, columns: torch.Tensor) -> torch.Tensor:
        return self.ids.gather(1, columns[:, None])[:, 0]

    def best(self) -> torch.Tensor:
        return self._at(self.log_chances.argmax(1))

    def sample(self) -> torch.Tensor:
        return self._at(self.log_chances.exp().multinomial(1)[:, 0])

    def log_chance(self, actions: torch.Tensor) -> torch.Tensor:
        """Of one legal action in each row."""
        return (self.log_chances * ((self.ids == actions[:, None]) & self.real)).sum(1)

    def entropy(self) -> torch.Tensor:
        return -(self.log_chances.exp() * self.log_chances).sum(1)
