"""The interval of several seeds' mean counts the luck of the deals that they share."""

import shutil

import numpy as np

from paynme_training import resume_seeds
from support.paths import SAMPLES


def test_a_released_folder_of_seeds_that_ended_alike_is_no_surer_than_one_seed(tmp_path):
    folder = shutil.copytree(SAMPLES / "seeds-v1", tmp_path / "seeds")
    shutil.copy(folder / "seed-0/checkpoint.safetensors", folder / "seed-1")
    result = resume_seeds(folder, progress=False)
    last = result.runs[0].evaluations[-1]
    assert last.margin_ci[0] < last.margin_ci[1]
    assert np.allclose(result.win_rate_ci, last.win_rate_ci)
    assert np.allclose(result.margin_ci, last.margin_ci)
