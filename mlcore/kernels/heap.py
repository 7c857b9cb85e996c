"""Priority queues for kernels.

A heap is an array and its size. An entry is one integer: a positive priority, and then an item. The
first entry is `heap[0]`.
"""

from typing import Any

import numpy as np

from mlcore.kernels.compiling import inlined, routine
from mlcore.support.arrays import Floats, Ints

_ITEM = 0x7FFFFFFF


@routine
def entry(priority: float, item: int) -> Any:
    """Positive floats order as their bits do. Of two equal priorities, the lower item wins."""
    return np.int64(np.float32(priority).view(np.int32)) << 32 | (_ITEM - item)


@routine
def push(heap: Ints, size: int, new: int) -> int:
    """Add an entry, and return the new size."""
    place = size
    while place and heap[(place - 1) >> 1] < new:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = new
    return size + 1


@routine
def pop(heap: Ints, size: int) -> tuple[int, int]:
    """Take the first entry out, and return its item and the new size."""
    item, size = _ITEM - (heap[0] & _ITEM), size - 1
    last, place = heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and heap[child + 1] > heap[child]
        if heap[child] <= last:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return item, size


@inlined
def enter_among_best(item: int, merit: Any, items: Ints, merits: Floats) -> None:
    """Put an item in its place in a short list that has the best first, if it is good enough."""
    place = len(items)
    while place and merits[place - 1] < merit:
        if place < len(items):
            items[place] = items[place - 1]
            merits[place] = merits[place - 1]
        place -= 1
    if place < len(items):
        items[place] = item
        merits[place] = merit
