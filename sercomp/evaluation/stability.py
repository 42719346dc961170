"""How far repeated selections agree."""

import numpy as np


def stability(masks: np.ndarray) -> float:
    """Nogueira's index of a runs-by-features array: 1 for identical masks, and about 0 for random ones."""
    masks = np.asarray(masks, dtype=float)
    share = masks.mean()
    return float(1 - masks.var(axis=0, ddof=1).mean() / (share * (1 - share)))
