"""What each pre-orderer adds to the phrase system: python -m tools.preordering DATA PAIR WORK

Each model is tuned on dev with its lattice. Test is decoded from the lattice and from the best
order alone. p is from a paired bootstrap against no pre-ordering.
"""

import sys
from pathlib import Path

import tree2str
from tree2str.preorder.methods import LEARNED


def main(data: Path, pair: str, work: Path) -> None:
    train, dev, test = (
        [data / pair / f"{part}.{side}.xz" for side in ("ptb", pair[3:])]
        for part in ("train", "dev", "test")
    )
    baseline = None
    print("method\torders\tBLEU\tp\tRIBES")
    for method in (None, pair, *LEARNED):
        folder = work / f"{pair}.preorder.{method}"
        model = tree2str.train(*train, system="phrase", preorder=method, dev=dev, output=folder)
        for orders in (None, 1) if method else (None,):
            texts = [best.text for (best,) in model.decode(test[0], orders=orders)]
            baseline = baseline or texts
            bleu, ribes = tree2str.score(texts, test[1:], baseline, ["bleu", "ribes"])
            figures = f"{bleu.score:.2f}", f"{bleu.p_value:.3f}", f"{ribes.score:.1f}"
            print(method, orders or "default", *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
