# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Corpus Bias in Speech Emotion Recognition

# %% tags=["parameters", "remove-cell"]
profile = "quick"

# %% tags=["remove-input"]
import pandas as pd

from sercomp.book.page import begin, percent, row, say, show
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.report.figures import plot_bars

_ = begin(profile)
scores = pd.concat([recorded("leave-one-out-benchmark"), recorded("recipes")]).query("target == @MEAN")
names = {
    "default ridge classifier": "An untuned classifier",
    "generalization-ga": "The proposed selection",
    "recommended": "All features, well tuned",
    "recommended-adapted": "That, self-trained on the new audio",
    "self-training": "That, told that classes are even",
}
untuned, proposed, plain, adapted, even = rows = [row(scores, method=method) for method in names]
say(f"""
    A model that recognises emotion in one corpus often fails on the next. One proposed cure is a genetic search for features that are stable across corpora. We built it and tested it on
    six, and **it does not beat keeping every feature**: {percent(proposed["uar"])} against {percent(plain["uar"])}. What does work is letting the classifier teach itself on unlabelled audio
    from the new corpus, which reaches {percent(adapted["uar"])}, or {percent(even["uar"])} when its emotions are known to be equally common.
""")
show(
    plot_bars(pd.DataFrame(rows).replace({"method": names})),
    "Mean recall of four emotions on a corpus that was left out of training, with 95% intervals. Guessing gives 25%. Five of the six corpora are acted.",
    "Five bars. The proposed selection is a little below all features, and the two kinds of self-training are well above both.",
)

# %% [markdown]
# ::::{grid} 1 1 3 3
# :gutter: 2
#
# :::{grid-item-card} To read
# Begin with [the corpora](corpora.ipynb), or skip to [the verdict](verdict.ipynb) and [what works](what-works.ipynb).
# :::
#
# :::{grid-item-card} To research
# Run the same protocol on [your own corpus or method](own-corpus.ipynb).
# :::
#
# :::{grid-item-card} To teach
# Take the [90-minute lab or the six-week course](../book/teaching.md). Laptops are enough.
# :::
# ::::
#
# ## The argument
#
# {cite:t}`chaugule2025` propose three stages, and estimate what they would achieve. They ran no experiment.
#
# ```{image} ../book/static/stages.svg
# :alt: Source corpora pass through an encoder, a genetic selection of features and an SVM. An unseen target only meets the finished system.
# ```
#
# **The problem** measures what a change of corpus costs, and sets the rules for a score that can be believed. **The method** builds the three stages. **The baselines** build its rivals,
# among them the methods of three companion papers that may hear the target or label a little of it. **The verdict** compares them all, adds a fourth paper's way to abstain, and ends with the
# recipe and how to apply it safely. **In practice** applies it to your data, and asks what its answers may be used for.
#
# ## How to read the numbers
#
# Scores are the {term}`UAR`. Every method states its {term}`access <Access>` to the new corpus, and only methods with the same access compete fairly. A {term}`live <Live>` result was computed when this
# copy of the book was built, and a {term}`recorded <Recorded>` one comes from a longer study that one command repeats. The results in the prose are computed from those tables.
#
# To run everything yourself you need Python 3.11 and `make book`; see [Building](../book/reference/building.md). Every chapter is a notebook that runs alone, with no audio on disk.
