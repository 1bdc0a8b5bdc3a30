"""Which wildcards may be used. They translate nothing, so they must add only grammatical words.

Most words that a wildcard was seen with are there because a link was missed or the translation was
free. Those would be put around any phrase that the language model likes them beside.
"""

import math

from tree2str.channel.tables import ChannelTables
from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import step
from tree2str.systems.rules.choice import shape_of
from tree2str.systems.rules.table import COST_UNIT, SYMBOL_SHIFT, RuleTable

#: A grammatical word was inserted, not translated, in this share of its uses. Rare words often
#: lack a link too, so it must also make up this share of the target text.
LEAST_INSERTED = 0.5
LEAST_FREQUENCY = 1 / 2500
#: A wildcard with this probability, seen more than twice, is a rule of the language.
USUAL = 0.1
_USUAL_COST = -math.log(USUAL) / COST_UNIT


def grammatical_words(tables: ChannelTables) -> Array:
    """[target word] whether it is a common word that mostly translates nothing."""
    inserted = tables.insert.word_counts
    uses = tables.target_counts(len(inserted))[: len(inserted)]
    return (inserted >= LEAST_INSERTED * uses) & (uses >= LEAST_FREQUENCY * uses.sum())


@step
def is_safe(table: RuleTable, rule: int, grammatical: Array) -> bool:
    """Whether a wildcard is usual for its relation, or else adds only grammatical words.

    Several of those can spell content ("is going to be"), so they must have been seen together
    more than twice.
    """
    shape, first = shape_of(table, rule), table.rules[rule].first_symbol
    if shape.seen > 2 and table.rules[rule].forward <= _USUAL_COST:
        return True
    if shape.inserted > 1 and shape.seen <= 2:
        return False
    for place in range(first, first + shape.length):
        word = int(table.symbols[place]) - SYMBOL_SHIFT
        if word >= 0 and not (word < len(grammatical) and grammatical[word]):
            return False
    return True
