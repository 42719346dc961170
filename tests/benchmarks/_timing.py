import time


def timed(work):
    """Return the seconds that ``work()`` takes, and its result."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def fastest(work, repeats=3):
    """The shortest of several timings, which is the one least disturbed by other programs."""
    return min(timed(work)[0] for _ in range(repeats))
