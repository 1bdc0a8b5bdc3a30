"""What `train` can be told, and the defaults of decoding."""

from dataclasses import dataclass

from tree2str.lm.ngrams import MAX_ORDER
from tree2str.runtime.errors import InputError, require_choice, require_range
from tree2str.syntax.transforms import step_names
from tree2str.systems.phrase.constraints import Constraints

SYSTEMS = ("channel", "fragment", "treelet", "phrase")
DEFAULT_TRANSFORMS = "collapse"
DEFAULT_BEAMS = {"channel": 1000, "fragment": 100, "treelet": 100, "phrase": 100}
#: The networks gain from better lists, and beside them a wider search costs little.
LEAST_NEURAL_BEAM = 300
MAX_BEAM = 100_000
MAX_NBEST = 100_000
#: Without a pre-orderer, and with one.
DEFAULT_DISTORTION_LIMITS = (12, 6)
#: How many of a pre-orderer's best orders make a lattice.
DEFAULT_ORDERS = 8
MAX_ORDERS = 100


@dataclass(frozen=True)
class Settings:
    system: str | None = None  # by default, the best for the kind of tree
    transforms: str = DEFAULT_TRANSFORMS
    iterations: int = 6
    lm_order: int = 5
    seed: int = 0
    preorder: str | None = None  # a method that learns, or "rules"
    distortion_limit: int | None = None

    def __post_init__(self) -> None:
        if self.system is not None:
            require_choice("system", self.system, SYSTEMS)
        step_names(self.transforms)
        require_range("iterations", self.iterations, 1)
        require_range("the LM order", self.lm_order, 1, MAX_ORDER)
        require_range("seed", self.seed, 0)
        if self.system != "phrase" and (self.preorder or self.distortion_limit is not None):
            raise InputError("--preorder and --distortion-limit go with --system phrase")
        Constraints(self.distortion_limit or 0)

    @property
    def trains_channel(self) -> bool:
        return self.system != "phrase" or self.preorder == "trees"
