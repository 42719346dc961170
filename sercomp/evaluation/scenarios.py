"""The named experiments: which corpora train, and which are tested."""

from collections.abc import Sequence
from typing import NamedTuple

from sercomp.errors import unknown_name

ENGLISH = ("ravdess", "cremad", "tess")
ACTED = ("emodb", *ENGLISH, "nemo")
#: Acted too, but no part of the six-corpus benchmark.
ADDED = ("bangla", "korean")


class Transfer(NamedTuple):
    sources: tuple[str, ...]
    targets: tuple[str, ...]


def _leaving_out(targets: Sequence[str], sources: Sequence[str] = ACTED) -> list[Transfer]:
    """Each target against the other acted corpora. URDU never trains: its speakers give its labels away."""
    return [Transfer(tuple(name for name in sources if name != target), (target,)) for target in targets]


SCENARIOS = {
    "cross-language": [Transfer(ENGLISH, ("emodb", "nemo")), Transfer(("emodb", "nemo"), ENGLISH)],
    "cross-condition": _leaving_out(["urdu"]),
    "cross-studio": _leaving_out(["ravdess", "cremad"]),
    "benchmark": _leaving_out([*ACTED, "urdu"]),
    "leave-one-out": _leaving_out([*ACTED, "urdu", *ADDED], [*ACTED, *ADDED]),
}


def transfers_of(scenario: str) -> list[Transfer]:
    if scenario not in SCENARIOS:
        raise unknown_name("scenario", scenario, SCENARIOS)
    return SCENARIOS[scenario]
