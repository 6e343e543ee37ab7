"""One set of rules, as the kernels take it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env._engine.observation import ObservationLayout
from paynme_env._engine.spec import Engine


class Compiled(NamedTuple):
    engine: Engine
    options: NDArray[Any]  # one record of `engine.options`
    layout: ObservationLayout

    def new_states(self, count: int) -> NDArray[Any]:
        return np.zeros(count, self.engine.state)
