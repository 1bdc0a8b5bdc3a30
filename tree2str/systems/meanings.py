"""What each feature measures, in plain words."""

from tree2str.systems import registry

MEANINGS = {
    "lm": "how usual the word sequence is in the target language",
    "class_lm": "how usual its sequence of word classes is",
    "words": "its length",
    "insertions": "the number of inserted words",
    "deletions": "the number of dropped words",
    "reorder": "how likely the orders of the children are",
    "insert": "how likely it is to insert a word, or none, at each node",
    "insert_word": "how often the inserted words are inserted at all",
    "insert_here": "how often they are inserted in those places",
    "translate": "how likely the single words' translations are",
    "inverse": "how well those translations point back to their source words",
    "unlearned": "the number of guessed words",
    "guess": "how likely those ways of guessing are",
    "spelling": "how likely the transliterations are",
    "rules": "the number of rules",
    "channel": "how often the word tables stand in for a rule",
    "rule": "how likely each rule's translation is",
    "rule_inverse": "how well each rule's translation points back to its source",
    "lexical": "how likely the rules are, word by word",
    "lexical_inverse": "how well the rules' words point back to the source's",
    "seen_once": "the number of rules that training saw once",
    "seen_twice": "the number of rules that training saw twice",
    "rule_insertions": "the number of words that rules add",
    "rule_deletions": "the number of words that rules drop",
    "in_labels": "how well the rules suit the labels here",
    "direct": "how much likelier the direct model makes the rules than their rivals",
    "direct_linked": "how well the rules' translations of words suit the source around them",
    "direct_inserted": "how well the words that rules add suit the source around them",
    "direct_dropped": "how well it suits the source that rules drop those words",
    "in_parent": "how well the rules suit their parents",
    "in_left": "how well the rules suit the words before them",
    "in_right": "how well the rules suit the words after them",
    "in_below": "how well the rules suit their heads or dependents",
    "relaxed": "the number of rules never seen with these labels",
    "order": "how likely the word order is",
    "structural": "the number of rules without a word",
    "partial": "the number of rules over part of a phrase",
    "wildcard": "how likely the words around each subtree are",
    "wildcard_words": "the number of words put around subtrees",
    "ending": "how likely its words' endings are, given their stems and the source",
    "ending_gain": "how much likelier the source makes those endings",
    "reinflected": "the number of words whose ending was changed from their rule's",
    "new_form": "the number of word forms that the bitext does not have",
    "person": "how far its words speak of a person, such as I or you, whom the source lacks",
    "global_lexicon": "how much likelier the whole source makes its common words",
    "precedents": "how many runs of words it shares with the translations of similar sentences",
    "dev_spelling": "how far its words are spelt as the dev set spells",
    "distortion": "how far it jumps between phrases",
    "lattice": "how likely the path through the lattice is",
    **{
        f"to_{side}_{way}": f"how likely its {way} steps are, judged by the phrase {judge}"
        for side, judge in (("previous", "after the step"), ("next", "before the step"))
        for way in ("monotone", "swap", "discontinuous")
    },
    "draft": "how many runs of words it shares with the network's own translations",
    "length": "its length, to the reranker",
    "model1": "how likely its words are under IBM Model 1",
    "model1_inverse": "how likely the source's words are under IBM Model 1",
    "neural": "how likely the network finds it",
    "neural_leftward": "how likely the network finds it, from its last word back",
    "neural_inverse": "how likely the network finds the source, given it",
}


def meaning_of(feature: str) -> str | None:
    """From the list above, or from the system that declares it. A user's own feature has none."""
    if feature in MEANINGS:
        return MEANINGS[feature]
    declared = (registry.find(name).meanings for name in registry.names())
    return next((meanings[feature] for meanings in declared if feature in meanings), None)
