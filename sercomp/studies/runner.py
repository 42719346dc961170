"""What a study declares, and how it reaches `evaluate`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Literal

import joblib
import numpy as np

from sercomp.evaluation.guards import require_separate, with_copy_groups, without_duplicates
from sercomp.evaluation.protocol import Methods, evaluate
from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import ACTED, ENGLISH, SCENARIOS, Transfer
from sercomp.evaluation.statistics import FEWEST_SEEDS
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.encoder import QUICK_ENCODER, EncoderChoice
from sercomp.features.featureset import FeatureSet
from sercomp.features.load import is_benchmark, load_features
from sercomp.studies import STUDIES
from sercomp.studies.tables import Tables

CORPORA = (*ACTED, "urdu")
#: The scenarios of the recorded tables, by the names that the tables give them.
RECORDED_SCENARIOS = {name: SCENARIOS[name] for name in ("cross-language", "cross-condition", "cross-studio")}
RECORDED_SCENARIOS["leave-one-out"] = SCENARIOS["benchmark"]
FROM_ENGLISH = (Transfer(ENGLISH, ("emodb", "nemo")),)
FOUR_LAYERS = EncoderChoice(QUICK_ENCODER, layers=(4, 5, 6, 7))
#: The sources and the targets of one transfer.
Sides = tuple[FeatureSet, FeatureSet]


@dataclass(frozen=True)
class Study:
    """One part of the full study.

    Attributes:
        name: What `sercomp study` calls it.
        description: Its method in words, which is stored beside each table.
        tables: Takes the study, and yields the name and the rows of each table.
        benchmark: On which side of a transfer only the benchmark clips count.

    The other attributes mean what they do in `evaluate`.
    """

    name: str
    description: str
    tables: Callable[[Any], Tables]
    methods: Sequence[str] | Mapping[str, Any] = ()
    scenario: Sequence[Transfer] = tuple(SCENARIOS["benchmark"])
    encoder: EncoderChoice | str = QUICK_ENCODER
    benchmark: Literal["neither", "targets", "both"] = "neither"
    seeds: int = FEWEST_SEEDS
    measure_gap: bool = False

    def run(self) -> Tables:
        # A copy, so that the declaration does not hold on to the features.
        return self.tables(replace(self))

    def load(self, corpora: str | Sequence[str], **changes: Any) -> FeatureSet:
        settings: dict[str, Any] = {"encoder": self.encoder, "benchmark_only": self.benchmark == "both"}
        return load_features(corpora, **settings | changes)

    @property
    def estimators(self) -> dict[str, Any]:
        """The methods by name, whichever way they were declared."""
        return dict(self.methods) if isinstance(self.methods, Mapping) else {name: name for name in self.methods}

    @cached_property
    def features(self) -> FeatureSet:
        """The clips of every corpus in the scenario."""
        named = [name for sides in self.scenario for side in sides for name in side]
        return self.load([name for name in dict.fromkeys([*CORPORA, *named]) if name in named])

    def transfers(self, features: FeatureSet | None = None) -> Iterator[Sides]:
        """The two sides of each transfer of the scenario, cut from the study's own features or from these."""
        features = self.features if features is None else features
        for names in self.scenario:
            sources, targets = (features.where(corpus=side) for side in names)
            require_separate(sources, targets)
            yield without_duplicates(sources), benchmark_clips(targets) if self.benchmark == "targets" else targets

    def evaluate(
        self, methods: Methods | None = None, transfers: Iterable[Sides] | None = None, **options: Any
    ) -> Evaluation:
        """Run the study's methods on its transfers. The arguments replace what it declares."""
        options = {"seeds": self.seeds, "measure_gap": self.measure_gap} | options
        runs = (evaluate(*sides, methods or self.methods, **options) for sides in transfers or self.transfers())
        return Evaluation.join(runs)


def find_study(name: str) -> Study:
    return resolve_name(f"sercomp.studies.{STUDIES[name]}")


def benchmark_clips(features: FeatureSet) -> FeatureSet:
    return features.take(is_benchmark(features.clips))


def sample(features: FeatureSet, n_each: int) -> FeatureSet:
    """A fixed sample of each emotion in each corpus. Fingerprints are hashes, so their order is a random one."""
    return features.take(features.clips.groupby(["corpus", "emotion"])["fingerprint"].rank() <= n_each)


def shuffled(target: FeatureSet, seed: int) -> FeatureSet:
    """The clips for a fitted method to hear, in the order that `evaluate` gives them. Their own can reveal labels."""
    return target.take(np.random.default_rng(seed).permutation(len(target)))


def halves(target: FeatureSet, seed: int, budget: int) -> list[tuple[FeatureSet, FeatureSet]]:
    """Each pool to label with its clips to test, as `evaluate` draws them."""
    rows = labelling_halves(with_copy_groups(target), seed, budget)
    return [(target.take(pool), target.take(tested)) for pool, tested in rows]


def with_X(features: FeatureSet, X: np.ndarray) -> FeatureSet:
    """The same clips with other features."""
    return replace(features, blocks={"derived": X})


def on_each_core(function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
    """For work beside `evaluate`, which spreads its own."""
    return joblib.Parallel(-1)(joblib.delayed(function)(*arguments) for arguments in calls)
