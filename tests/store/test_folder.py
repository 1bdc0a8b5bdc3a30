import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tree2str
from tree2str import ModelError
from tree2str.store import folder as store

TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (ADVP (RB here))) (. .))"


@pytest.fixture
def copy(folders, tmp_path):
    return shutil.copytree(folders / "channel", tmp_path / "model")


def edit(folder, **changes):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | changes))
    return manifest


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".lock"}


def test_a_loaded_model_saves_to_the_same_bytes(folder, model, tmp_path):
    model.save(tmp_path / "new" / "deep")
    assert contents(tmp_path / "new" / "deep") == contents(folder)


def test_wrong_paths(tmp_path, write):
    for path, message in [
        (tmp_path / "no", "does not exist"),
        (tmp_path, "not a tree2str model"),
        (write("a", ""), "is a file"),
    ]:
        with pytest.raises(ModelError, match=message):
            tree2str.load(path)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"version": 99}, "newer.*Upgrade"),
        ({"system": "fragment"}, "damaged"),
        ({"arrays": {"lm.table": "../../secret"}}, "damaged"),
        ({"weights": {"lm": "high"}}, "damaged"),
        ({"format": None}, "damaged"),
    ],
)
def test_a_changed_manifest(copy, changes, message):
    edit(copy, **changes)
    with pytest.raises(ModelError, match=message):
        tree2str.load(copy)


def test_weights_may_be_edited(copy):
    edit(copy, weights=edit(copy)["weights"] | {"lm": 7})
    assert tree2str.load(copy).weights["lm"] == 7


@pytest.mark.parametrize(
    "harm", [lambda data: data[:-9], lambda data: b"", lambda data: data[:-9] + b"\x7f" * 9]
)
def test_a_damaged_array_is_caught_and_a_new_save_mends_it(copy, channel, harm):
    file = copy / edit(copy)["arrays"]["lm.table"]
    file.write_bytes(harm(file.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        tree2str.load(copy).translate(TREE)
    channel.save(copy)
    assert tree2str.load(copy).translate(TREE) == channel.translate(TREE)


@pytest.mark.parametrize("name", ["rules.notes", "rules.labels", "rules.sources.values"])
def test_decoding_does_not_read_what_only_people_read(folders, tmp_path, name):
    whole, folder = folders / "fragment", shutil.copytree(folders / "fragment", tmp_path / "m")
    file = folder / edit(folder)["arrays"][name]
    file.write_bytes(file.read_bytes()[:-9] + b"\x7f" * 9)
    model = tree2str.load(folder)
    assert model.translate(TREE) == tree2str.load(whole).translate(TREE)
    with pytest.raises(ModelError, match="damaged"):
        model.table("rules")


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_another_folder_is_never_written_to(channel, write, name):
    file = write(name, '{"mine": 1}')
    for destination in (file.parent, file):
        with pytest.raises(ModelError):
            channel.save(destination)
    assert contents(file.parent) == {name: b'{"mine": 1}'}


def test_replacing_a_model_spares_readers_and_the_users_files(copy, folders, channel):
    (copy / "notes.txt").write_text("mine")
    reader = tree2str.load(copy)
    tree2str.train(["(S (NN a))"], ["b"], system="channel").save(copy)
    assert reader.translate(TREE) == channel.translate(TREE)
    tree2str.load(folders / "fragment").save(copy)
    assert contents(copy) == contents(folders / "fragment") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("successes", [0, 5])
def test_a_full_disk_leaves_the_old_model_whole(copy, folders, monkeypatch, successes):
    before, allowed = contents(copy), iter(range(successes))

    def fsync(descriptor):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(ModelError, match="No space"):
        tree2str.load(folders / "fragment").save(copy)
    assert contents(copy) == before


LOOKALIKES = ["0123456789abcdef" * 2 + ending for ending in (".npy", ".zst", ".npy.part")]


@pytest.mark.parametrize("name", [*LOOKALIKES, "manifest.json.part", "write.lock"])
def test_a_folder_of_files_that_are_named_like_ours_is_refused(tmp_path, name):
    with open(tmp_path / name, "wb") as file:
        np.save(file, np.arange(3))
    before = (tmp_path / name).read_bytes()
    with pytest.raises(ModelError, match="left alone"):
        store.write_folder(tmp_path, {}, {"a": np.ones(2)})
    with pytest.raises(ModelError, match="not a tree2str model"):
        tree2str.load(tmp_path)
    assert os.listdir(tmp_path) == [name] and (tmp_path / name).read_bytes() == before


def test_a_save_deletes_our_leftovers_and_not_their_lookalikes(tmp_path):
    store.write_folder(tmp_path, {}, {"a": np.ones(2)})
    np.save(tmp_path / f"{store.fingerprint(np.ones(5))}.npy", np.ones(5))  # of a killed save
    (tmp_path / "manifest.json.tree2str-part").write_text("{")
    np.save(tmp_path / LOOKALIKES[0], np.arange(3))
    for name in LOOKALIKES[1:]:
        (tmp_path / name).write_text("mine")
    store.write_folder(tmp_path, {"seed": np.int64(3)}, {"a": np.ones(3)})
    new = f"{store.fingerprint(np.ones(3))}.zst"
    assert set(contents(tmp_path)) == {"manifest.json", new, *LOOKALIKES}
    assert store.read_folder(tmp_path)[0]["seed"] == 3


@pytest.mark.parametrize("manifest", [None, "", '{"format": "tree'])
def test_a_model_with_a_damaged_manifest_can_be_saved_over(tmp_path, manifest):
    store.write_folder(tmp_path, {}, {"a": np.ones(2)})
    (tmp_path / "manifest.json").unlink()
    if manifest is not None:
        (tmp_path / "manifest.json").write_text(manifest)
    store.write_folder(tmp_path, {}, {"a": np.ones(3)})
    assert len(store.read_folder(tmp_path)[1]["a"]) == 3 and len(contents(tmp_path)) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("protected", ["", "manifest.json"])
def test_a_write_protected_model_is_left_alone(tmp_path, protected):
    store.write_folder(tmp_path, {}, {"a": np.ones(2)})
    before = contents(tmp_path)
    (tmp_path / protected).chmod(0o555)
    with pytest.raises(ModelError, match="write-protected|read-only"):
        store.write_folder(tmp_path, {}, {"a": np.ones(3)})
    (tmp_path / protected).chmod(0o755)
    assert contents(tmp_path) == before


def test_twenty_models_decode_with_few_descriptors_and_having_none_is_no_damage(folders):
    pytest.importorskip("resource")
    program = """
import os, resource, sys, tree2str

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
models = [tree2str.load(sys.argv[1]) for _ in range(20)]
print(len({model.translate(sys.argv[2]).text for model in models}))
try:
    while True:
        os.open(os.devnull, os.O_RDONLY)
except OSError:
    try:
        tree2str.load(sys.argv[1])
    except tree2str.ModelError as error:
        print(error)
"""
    folder = folders / "fragment"
    printed = subprocess.check_output([sys.executable, "-c", program, folder, TREE], text=True)
    assert printed == f"1\ncannot read the model in {folder}: Too many open files\n"
