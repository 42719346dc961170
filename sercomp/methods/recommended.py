"""The method to use when nothing is known about the target. The default model is this, fitted on the pack."""

from sercomp.methods.svm import LeastSquaresSVM


def recommended() -> LeastSquaresSVM:
    """All features, with the penalty tuned on left-out source corpora."""
    return LeastSquaresSVM()
