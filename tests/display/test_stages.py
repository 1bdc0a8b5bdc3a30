import pytest

from tree2str.display.stages import Words
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Place


@pytest.mark.parametrize(
    ("links", "roles"),
    [
        ([(0, 0), (0, 1)], ["source", "dropped", "target", "target"]),
        ([(0, 0), (1, 0)], ["source", "source", "target", "inserted"]),
        ([(0, 0)], ["source", "unlinked", "target", "unlinked"]),
    ],
)
def test_a_word_is_dropped_or_inserted_only_if_its_rule_puts_nothing_for_it(links, roles):
    step = Step("fragment", Place("VP", [0, 1], 0), ["band", "karo"], [], {}, 0, 0, links=links)
    source, target = Words([step]).rows(["turn", "off"], step.template)
    assert [box.role for box in (*source, *target)] == roles
