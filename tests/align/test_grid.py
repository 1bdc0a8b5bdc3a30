from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from tree2str.align.grid import Grid, index_cooccurrences
from tree2str.runtime.arrays import Ragged, split_keys
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers

sentences = st.lists(st.integers(0, 12), min_size=1, max_size=6)
shards = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4)


@given(st.lists(shards, min_size=1, max_size=3))
def test_each_cell_finds_the_row_of_its_two_words(corpus):
    grids = [Grid.of(*map(Ragged.of, zip(*pairs, strict=True))) for pairs in corpus]
    index = index_cooccurrences(grids, Stash(), Workers(1))
    table = list(zip(*split_keys(index.keys), strict=True))
    cells = [[cell for pair in pairs for cell in product(*pair)] for pairs in corpus]
    assert table == sorted(set().union(*cells))
    for lazy, expected in zip(index.shards, cells, strict=True):
        shard = lazy.load()
        assert [table[row] for row in shard.rows[shard.cells]] == expected
        assert len(shard.rows) == len(set(expected))
