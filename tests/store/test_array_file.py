import io

import numpy as np
import pytest
import zstandard

from tree2str.runtime.arrays import record
from tree2str.store.array_file import BLOCK, read_array, read_plain_array, write_array
from tree2str.store.columns import CODING, RANKS

PADDED = record(small=np.int8, large=np.float64, several=(np.int16, 3))


def written(array):
    write_array(out := io.BytesIO(), array)
    return out.getvalue()


def as_array(data):
    return np.frombuffer(data, np.uint8)


@pytest.mark.parametrize("shape", [(), (0,), (0, 2, 3), (BLOCK,), (BLOCK + 1,), (BLOCK // 2, 5)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int64, PADDED])
def test_an_array_comes_back_as_it_was(shape, dtype):
    data = np.random.default_rng(0).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    array = np.frombuffer(data, dtype).reshape(shape)
    found = read_array(as_array(written(array)))
    assert (found.shape, found.dtype, found.tobytes()) == (shape, array.dtype, array.tobytes())
    assert found.flags.writeable  # Kernels would be compiled again for a read-only one.


def test_unused_bytes_take_no_room():
    small = np.random.default_rng(0).integers(0, 256, 100_000)
    assert len(written(small)) < 101_000
    zeros = np.zeros(20_000_000, np.uint8)
    assert len(read_array(as_array(written(zeros)))) == len(zeros)


def test_few_values_and_rising_values_take_little_room_and_come_back():
    random, length = np.random.default_rng(0), 2 * BLOCK + 5
    array = np.zeros(length, record(key=np.int64, flag=np.int8, start=np.int32, share=np.float32))
    array["key"] = random.choice(random.integers(-(2**63), 2**63, 16), length)
    array["start"] = np.cumsum(random.integers(0, 2, length) * 257) - 1000
    array["share"] = random.choice([np.nan, -0.0, 0.0, 0.1], length)
    data = written(array)
    assert len(data) < 1.75 * length  # Its entropy is 7 bits an element, of 24 bytes.
    assert read_array(as_array(data)).tobytes() == array.tobytes()


@pytest.mark.parametrize("column, rank", [(1, 0), (0, 2)])
def test_a_code_for_a_column_or_a_rank_that_is_not_there_is_refused(column, rank):
    parts = np.array([(column, RANKS)], CODING), np.uint32([7, 8]), np.uint32([rank])
    data = b"".join(zstandard.decompress(written(part), 1000) for part in parts)
    with pytest.raises(ValueError, match="range|bounds"):
        read_array(as_array(zstandard.compress(data)))


def test_a_file_that_is_cut_short_is_refused():
    data = written(np.random.default_rng(0).random(50))
    for length in range(1, len(data) - 3):  # The last three bytes only end the stream.
        with pytest.raises(ValueError):
            read_array(as_array(data[:length]))


@pytest.mark.parametrize("descr, length", [("|O", 2), ("<i8", 10**15)])
def test_a_header_of_objects_or_of_an_impossible_size_is_refused(descr, length):
    header = {"descr": descr, "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_2_0(out := io.BytesIO(), header)
    data = out.getvalue() + bytes(16)
    with pytest.raises(ValueError):
        read_plain_array(as_array(data))
    with pytest.raises(ValueError):
        read_array(as_array(zstandard.compress(data)))
