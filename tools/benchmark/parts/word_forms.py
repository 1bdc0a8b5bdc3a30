"""What compounds, the contexts of letters and dev's spelling are each worth, on test."""

import math
from collections.abc import Iterator
from unittest.mock import patch

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Model, Output, Run
from tools.files import write_lines


def tables(run: Run) -> Iterator[Table]:
    rows = []
    for pair, system in run.cases(PARTS, ["treelet", "phrase"]):
        name, wanted, without = PARTS[pair]
        if system != wanted:
            continue
        trained = run.trained(pair, system)
        output, model = run.decoded(run.tuned(trained), "test"), without(run, trained)
        spell = model.detokenize if output.language else str
        lists = model.decode(run.bitext(trained, "test").source, jobs=1)
        file = write_lines(run.cache.folder / f"{pair}.plain.txt", [spell(b) for (b,) in lists])
        plain = output._replace(file=file)
        scores = [own.plain_scores() if own.language else _scores(own) for own in (plain, output)]
        rows.append([name, pair, *scores[0], *scores[1]])
    scored = dict.fromkeys(("BLEU without", "chrF without", "BLEU with", "chrF with"), "{:.1f}")
    yield Table("The forms of words", {"Part": "{}", "Pair": "{}"} | scored, rows)


def _scores(output: Output) -> tuple[float, float]:
    return output.score("bleu"), output.score("chrf")


def _without_compounds(run: Run, trained: Model) -> tree2str.Model:
    train, dev = run.bitext(trained, "train"), run.bitext(trained, "dev")
    with patch("tree2str.text.compound_learning.LEAST_DIVIDED", math.inf):
        return tree2str.train(*train, dev=dev, parser="spacy", tokenize="de", jobs=1)


def _without_contexts(run: Run, trained: Model) -> tree2str.Model:
    model = tree2str.Model(trained.load().stored.without(("guessing.transliterator.contexts",)))
    model.tune(*run.bitext(trained, "dev"), jobs=1)
    return model


def _without_dev_spelling(run: Run, trained: Model) -> tree2str.Model:
    model = trained.load()
    with patch("tree2str.lexicon.dev_spelling.LEAST_GAIN", math.inf):
        model.tune(*run.bitext(trained, "dev"), jobs=1)
    return model


#: For each pair: the part that it shows, the system, and how a tuned model is made without it.
PARTS = {
    "en-de": ("Compounds", "treelet", _without_compounds),
    "en-hi": ("The contexts of letters", "treelet", _without_contexts),
    "es-shp": ("Dev's spelling", "phrase", _without_dev_spelling),
}
