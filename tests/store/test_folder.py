import json
import os
import shutil

import pytest

import tree2str
from tree2str import ModelError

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
