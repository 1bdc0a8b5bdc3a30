"""A binary heap of indexes into a table of records with a `score`. Ties go to the lower index."""

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.jit import step


@step
def beats(table: Records, one: int, other: int) -> bool:
    """Whether `one` comes out of the heap before `other`."""
    first, second = table[one].score, table[other].score
    return first > second or (first == second and one < other)


@step
def push(heap: Array, size: int, table: Records, index: int) -> int:
    """Add an index, and return the new size."""
    place = size
    while place > 0 and beats(table, index, heap[(place - 1) >> 1]):
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = index
    return size + 1


@step
def pop(heap: Array, size: int, table: Records) -> int:
    """Remove heap[0], the best, and return the new size."""
    size -= 1
    moved, place = heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and beats(table, heap[child + 1], heap[child]):
            child += 1
        if not beats(table, heap[child], moved):
            break
        heap[place] = heap[child]
        place = child
    heap[place] = moved
    return size
