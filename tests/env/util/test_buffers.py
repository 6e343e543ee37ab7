import copy
import pickle

import numpy as np
import pytest

from paynme_env.batch import Recycler

SMALL, LARGE = (4, 500), (4096, 500)


@pytest.mark.parametrize("shape", [SMALL, LARGE])
@pytest.mark.parametrize(
    "hold",
    [
        lambda array: array,
        lambda array: array[1:][:, ::2].T,
        lambda array: array.view(np.uint16),
        lambda array: array.base if array.base is not None else array,
        lambda array: np.frombuffer(array, np.int16),
        memoryview,
        pickle.PickleBuffer,
    ],
)
def test_memory_that_is_held_in_any_way_is_not_used_again(shape, hold):
    recycler, held = Recycler(shape, np.int16), []
    for number in range(5):
        array = recycler.take()
        array[...] = number
        held.append(hold(array))
        del array
        recycler.take()[...] = 99
    del recycler
    assert all((np.asarray(kept) == number).all() for number, kept in enumerate(held))


def test_a_loop_takes_turns_with_two_pieces_of_memory():
    recycler, memories = Recycler(LARGE, np.int16), []
    for _ in range(10):
        array = recycler.take()
        memories.append(array.base.memory)
        assert (array.shape, array.dtype, array.flags.carray) == (LARGE, np.int16, True)
    assert len(set(map(id, memories))) == 2


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_shares_no_memory(clone):
    recycler = Recycler(LARGE, np.int16)
    array = recycler.take()
    assert not np.shares_memory(clone(recycler).take(), array)
    assert not np.shares_memory(clone(array), array)
