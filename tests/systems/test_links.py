"""A translation's links are those that its rules were learned with."""

import pickle

import pytest

import tree2str
from tree2str.display.stages import stage_tree

pytestmark = pytest.mark.parametrize("system", ["fragment", "treelet", "phrase"])
TREE = "(VP (VB ate) (NP (NN rice)))"


def trained(system, tree, target, links):
    return tree2str.train([tree] * 4, [target] * 4, system=system, alignment=[links] * 4)


def leaves(box):
    return [leaf for child in box.children for leaf in leaves(child)] if box.children else [box]


@pytest.mark.parametrize(
    "links",
    [
        [(0, 2), (1, 0), (1, 1)],
        [(0, 2), (1, 0)],
        [(0, 0), (0, 2), (1, 1)],
        [(0, 0), (0, 1), (1, 1), (1, 2)],
    ],
)
def test_every_derivation_of_a_training_pair_has_its_links(system, links):
    model = trained(system, TREE, "R o E", " ".join(f"{i}-{j}" for i, j in links))
    best = model.translate(TREE)
    assert (best.text, best.links) == ("R o E", links)
    assert pickle.loads(pickle.dumps(best.steps)) == best.steps


def test_links_pass_over_a_new_word_inside_a_rule(system):
    def tree(thing):
        return f"(VP (VB turn) (NP (NN {thing})) (PRT (RP off)))"

    things = ["lamp", "tap", "fan"] * 3
    targets, links = [f"{thing.upper()} STOP" for thing in things], ["0-1 1-0 2-1"] * len(things)
    model = tree2str.train(list(map(tree, things)), targets, system=system, alignment=links)
    # A phrase has no gap, so it can only repeat what it saw.
    best = model.translate(tree("tap" if system == "phrase" else "oven"))
    assert best.words[1:] == ("STOP",)
    assert best.links == [(0, 1), (1, 0), (2, 1)]


def test_a_drawing_shows_each_word_once_however_many_links_it_has(system):
    best = trained(system, TREE, "R o E", "0-1 0-2 1-0 1-1").translate(TREE)

    def words(stage):
        return [box.text for box in leaves(stage_tree(best.source, best.steps, stage))]

    assert words("reordered") == ["rice", "ate"]
    assert words("translated") == ["R", "o", "E"]
