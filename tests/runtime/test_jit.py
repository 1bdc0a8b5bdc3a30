import json
import os
import subprocess
import sys

import numpy as np
import pytest

from tree2str.runtime.arrays import record
from tree2str.runtime.interpreter import interpreted
from tree2str.runtime.jit import kernel
from tree2str.runtime.lanes import LANES, add_products

COUNT_KEYS = """
import logging, sys
import numpy as np
from tree2str.runtime.hashing import number_keys

logging.basicConfig(level=logging.INFO)
print(number_keys(np.array([7, 9, 7]))[1].tolist())
"""
TRAIN_AND_DECODE = """
import json, tree2str

def clause(subject, verb, thing):
    return f"(S (NN {subject}) (VP (VBZ {verb}) (NN {thing})))"

words = {"cat": "neko", "dog": "inu", "fish": "sakana", "sees": "miru", "eats": "taberu"}
facts = [
    fact.split()
    for fact in ("cat sees dog", "dog eats fish", "cat eats fish", "fish sees cat", "dog sees cat")
]
trees = [clause(*fact) for fact in facts]
targets = [f"{words[subject]} {words[thing]} {words[verb]}" for subject, verb, thing in facts]
trees += [f"(S (NN {word}))" for word in words] * 3
targets += list(words.values()) * 3
found = {}
for system in ("channel", "fragment", "treelet", "phrase"):
    model = tree2str.train(trees, targets, system=system, jobs=1)
    (best,) = model.decode([clause("dog", "sees", "fish")], nbest=3, beam=5, jobs=1)
    found[system] = [[translation.text, translation.score] for translation in best]
print(json.dumps(found))
"""


def run(program, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


def count_keys(cache, prelude=""):
    """The messages of a run that gives the right result."""
    result = run(prelude + COUNT_KEYS, NUMBA_CACHE_DIR=cache)
    assert result.stdout == "[0, 1, 0]\n" and "Traceback" not in result.stderr
    return result.stderr


def test_a_damaged_kernel_is_compiled_again_and_mended(tmp_path):
    assert "Compiling" in count_keys(tmp_path)
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    for damaged in (whole[:20], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        file.write_bytes(damaged)
        assert "Compiling" in count_keys(tmp_path)
    assert count_keys(tmp_path) == ""


def test_a_full_cache_is_done_without(tmp_path):
    pytest.importorskip("resource")
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    assert "cannot be kept" in count_keys(tmp_path, prelude)
    assert not list(tmp_path.iterdir())


def test_a_numba_without_the_private_names_costs_only_the_cache(tmp_path):
    prelude = "from numba.core.compiler import CompileResult as C; del C._reduce, C._rebuild"
    assert "cannot be kept" in count_keys(tmp_path, prelude)


def test_all_systems_translate_alike_as_python():
    compiled = json.loads(run(TRAIN_AND_DECODE).stdout)
    plain = json.loads(run(TRAIN_AND_DECODE, NUMBA_DISABLE_JIT=1).stdout)
    assert len(compiled) == 4
    for system, translations in compiled.items():
        texts = [text for text, _ in translations]
        assert any(texts) and [text for text, _ in plain[system]] == texts
        scores = [score for _, score in translations]
        assert [score for _, score in plain[system]] == pytest.approx(scores, rel=1e-4)


def mix(items, cells):
    for index in range(len(items)):
        item = items[index]
        item.digest = (item.small << 32) * 0x5BD1E9955BD1E995 + index
        item.small = item.digest >> 20
        item.pair[1] = item.pair[0] + 300
    items[0] = items[1]
    cells[0] = 1.0 / cells[0]


def test_python_wraps_and_widens_as_compiled_code_does():
    results = []
    for version in (kernel(mix), interpreted(mix)):
        items = np.zeros(3, record(digest=np.int64, small=np.int32, pair=(np.int8, 2)))
        items["small"], cells = [5, -(2**31), 2**31 - 1], np.zeros(1)
        version(items, cells)
        results.append([items[name].tolist() for name in items.dtype.names] + cells.tolist())
    assert results[0] == results[1] and results[0][2][0] == [0, 44]


@kernel
def _add_three_products(cells):
    add_products(cells, 0, 8, 2, 20, -1, 3)


def test_the_vector_instruction_does_what_its_python_says():
    cells = np.random.default_rng(0).random(30)
    expected = cells.copy()
    add_products.__wrapped__(expected, 0, 8, 2, 20, -1, 3)
    assert not np.allclose(cells[:LANES], expected[:LANES])
    _add_three_products(cells)
    assert cells == pytest.approx(expected)
