"""Two searches over binary masks. Both spend ``population * (generations + 1)`` fitness values."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from deap import tools
from scipy.special import expit

BatchFitness = Callable[[np.ndarray], np.ndarray]

_TOURNAMENT = 3
_ELITES = 2
_CROSSOVER_RATE = 0.9
_FLIPS_PER_CHILD = 2
_ATTRACTION = 2.0


@dataclass(frozen=True)
class Generation:
    """The best mask so far, and its fitness."""

    mask: np.ndarray
    fitness: float


class _Genome(bytearray):
    """A mask as DEAP's operators take it: bits that can be changed, and a fitness that can be compared."""

    fitness: float


def genetic_search(
    fitness: BatchFitness, first: np.ndarray, generations: int, rng: np.random.Generator
) -> Iterator[Generation]:
    """Evolve the masks in ``first`` by tournaments, uniform crossover and bit flips, keeping the best two."""
    size, n_features = first.shape
    population: list[_Genome] = []
    children = [_Genome(mask.tobytes()) for mask in first]
    for _ in range(generations + 1):
        values = fitness(np.frombuffer(b"".join(children), dtype=bool).reshape(size, n_features))
        for child, value in zip(children, values, strict=True):
            child.fitness = float(value)
        population = tools.selBest(tools.selBest(population, _ELITES) + children, size)
        yield Generation(np.frombuffer(population[0], dtype=bool).copy(), population[0].fitness)
        children = _breed(population, random.Random(int(rng.integers(2**63))))


def _breed(population: list[_Genome], draw: random.Random) -> list[_Genome]:
    """DEAP's tournament, uniform crossover and bit flip, but off the global generator, which Dask's threads share."""
    tournaments = [[draw.choice(population) for _ in range(_TOURNAMENT)] for _ in population]
    children = [_Genome(tools.selBest(rivals, 1)[0]) for rivals in tournaments]
    bits = range(len(children[0]))
    for one, other in zip(children[::2], children[1::2], strict=False):
        if draw.random() < _CROSSOVER_RATE:
            for bit in [bit for bit in bits if draw.random() < 0.5]:
                one[bit], other[bit] = other[bit], one[bit]
    rate = min(_FLIPS_PER_CHILD / len(bits), 0.25)
    for child in children:
        for bit in [bit for bit in bits if draw.random() < rate]:
            child[bit] ^= 1
    return children


def swarm_search(
    fitness: BatchFitness, first: np.ndarray, generations: int, rng: np.random.Generator
) -> Iterator[Generation]:
    """Binary particle swarm: a velocity is the log-odds that a bit is set."""
    # At this limit a settled particle still flips about one bit a step.
    fastest = np.log(max(first.shape[1], 4))
    positions, velocities = first, np.zeros(first.shape)
    own_best, own_fitness = first.copy(), np.full(len(first), -np.inf)
    for _ in range(generations + 1):
        values = fitness(positions)
        improved = values > own_fitness
        own_best[improved], own_fitness[improved] = positions[improved], values[improved]
        leader = own_best[own_fitness.argmax()].copy()
        yield Generation(leader, float(own_fitness.max()))
        for attractor in (own_best, leader):
            velocities += _ATTRACTION * rng.random(first.shape) * (attractor.astype(float) - positions)
        velocities = velocities.clip(-fastest, fastest)
        positions = rng.random(first.shape) < expit(velocities)


SEARCHES = {"ga": genetic_search, "pso": swarm_search}
