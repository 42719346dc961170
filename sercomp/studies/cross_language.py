"""Each selection method at its defaults, with five seeds, on layer 6 of Whisper-small: from the English corpora to
EmoDB and nEMO, and from those two to the English corpora, all complete.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.studies._selection import compare_selections, tables_of


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    yield from tables_of("cross-language", compare_selections("cross-language"))
