TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (PP (IN in) (NP (NN {})))) (. .))"


def test_examples_are_the_clearest_pairs_and_not_the_first(channel):
    pairs = [
        ("yurt", "अमित तंबू में सोता है ।"),  # Training never linked these two nouns.
        ("market", "अमित में बाज़ार में सोता है ।"),  # Either में may be meant.
        ("market", "अमित बाज़ार में सोता है ।"),
    ]
    examples = [TREE.format(noun) for noun, _ in pairs], [target for _, target in pairs]
    rows = channel.table("reorder", "IN NP", examples=examples, jobs=1)
    quoted = [" ".join(example["target"]) for row in rows for example in row["examples"]]
    assert quoted == [pairs[2][1]]
