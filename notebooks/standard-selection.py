# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Standard selection
#
# **Does ordinary feature selection help on a new corpus?**
#
# The paper's method has two parts: it drops features, and it chooses them with an eye on several corpora. To learn what the second part adds, we need a rival
# that has only the first. And to learn whether *choosing* adds anything at all, we need a rival that drops features blindly.
#
# ```{admonition} You will learn
# :class: tip
# - to explain why a search's own score is no result;
# - to use a random subset as the control.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
targets = ["emodb", "nemo"]

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import sercomp
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_curves, plot_intervals
from sercomp.report.theme import INK, ORANGE
from sercomp.studies.method.searches import selector_of, target_scorer

seeds = begin(profile, seeds)

# %% [markdown]
# ## The usual wrapper
#
# A *wrapper* method judges a subset by training a classifier on it. The standard one, which the paper {cite:p}`chaugule2025` uses as its baseline, asks only for
# accuracy on one validation set $V$:
#
# $$
# F_\text{standard}(S) = \frac{1}{|V|} \sum_{i \in V} \mathbf{1}\bigl[\hat y_i(S) = y_i\bigr] .
# $$
#
# ```{admonition} Algorithm: the standard-ga baseline
# :class: note
# 1. Hold out a quarter of the speakers of each source, and pool them into one validation set.
# 2. Run the [genetic search](search.ipynb) for the mask with the best accuracy on that set.
# 3. Train the final SVM on all the sources with that mask, tuning its penalty as [usual](all-features.ipynb).
# ```
#
# It gets the same validation speakers, the same population, the same number of generations and the same classifier as the proposed method. Only the fitness
# differs. Because the clips are pooled, the largest corpus has the loudest voice in it.
#
# ## A search can improve on anything
#
# Before we trust a rising validation score, let us see it rise where it should not. We take the real features and shuffle the labels, so that there is nothing
# whatever to learn. We also set aside some speakers whom the search never meets.

# %%
from sercomp.evaluation.trial import intra_test_rows

data = sercomp.load_features(sources, QUICK_ENCODER, benchmark_only=True)
rng = np.random.default_rng(0)
nonsense, aside = rng.permutation(data.y), intra_test_rows(data, seed=0)
searched = data.take(~aside)
side = (searched.X, nonsense[~aside], searched.column("corpus"), searched.column("person"))
selector = selector_of("standard-ga", penalty=1.0).fit(*side)

# %% tags=["remove-input"]
from sercomp.methods.selection.fitness import GramScorer
from sercomp.methods.splits import Fold

fresh = GramScorer(
    data.X, nonsense, [Fold(np.flatnonzero(~aside), (np.flatnonzero(aside),))], data.column("corpus"), balanced=False
)
validated = np.array([step.fitness for step in selector.history_])
honest = fresh(np.array([step.mask for step in selector.history_]))[:, 0]
axes = Figure(figsize=(7.5, 3)).subplots()
axes.plot(100 * validated, color=ORANGE, linewidth=2, label="the search's validation speakers")
axes.plot(100 * honest, color=INK, linewidth=2, label="speakers set aside")
axes.axhline(25, color="grey", linestyle=":", label="guessing")
axes.set(xlabel="Generation", ylabel="Accuracy (%)")
axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
show(
    axes,
    f"Live, with shuffled labels. The search reaches {percent(validated[-1])} on its own validation set and {percent(honest[-1])} elsewhere.",
    "Accuracy against generation. The validation curve climbs far above chance while the other stays near it.",
)
say(f"""
    The search gained {points(validated[-1] - 0.25)} over guessing on labels that mean nothing. It made no error. It was asked for the mask that best fits one set of
    clips, and among so many masks, some fit by accident.
""")

# %% [markdown]
# We can estimate the size of this *selection bias*. An accuracy $a$ measured on $n$ clips has a standard error of $\sqrt{a(1-a)/n}$. The best of $M$ equally good,
# independent candidates lies up to about $\sqrt{2 \ln M}$ standard errors above their true score. A genetic search does better still, because it combines the lucky
# bits of several masks. So a search's own fitness must never be reported as its result. That is why the [protocol](protocol.ipynb) keeps other speakers for the
# intra-corpus score.
#
# ## The control: a random subset
#
# Suppose that a search keeps half of the features and loses nothing. Has it found the useful half? Only if a random half does worse. The features of a neural encoder
# overlap a great deal, so this is a real question. Here is what random subsets of each size achieve, at the penalty tuned for all features.

# %%
training, unseen = sercomp.load_features(sources, QUICK_ENCODER), sercomp.load_features(targets, QUICK_ENCODER)
on_targets, n = target_scorer(training, unseen), training.X.shape[1]
sizes = [max(n // 2**halvings, 1) for halvings in range(7)]
draws = {size: on_targets(np.array([rng.permutation(n) < size for _ in range(30)])) for size in sizes}

# %% tags=["remove-input"]
curve = pd.DataFrame(
    {
        "features": size,
        "target": name,
        "uar": scores.mean(),
        "low": np.quantile(scores, 0.05),
        "high": np.quantile(scores, 0.95),
    }
    for size, table in draws.items()
    for name, scores in zip(unseen.corpora, table.T, strict=True)
)
axes = plot_curves(curve, x="features", hue="target")
axes.set_xscale("log", base=2)
axes.set(xlabel="Features kept at random", xticks=sizes, xticklabels=sizes)
by_size = curve.groupby("features")["uar"].mean()
show(
    axes,
    f"Live, access none. A random half scores {percent(by_size[sizes[1]])} on average and all features {percent(by_size[n])}. Bands hold the middle 90% of 30 draws.",
    "UAR on each target against the number of randomly kept features. The curves rise with every doubling.",
)

# %% [markdown]
# Every halving costs points, and the first one too: the features overlap, but each adds a little, and their errors average out. The bands matter as much. Two random subsets of one size can lie several
# points apart, so a single lucky run of any selection method can look like a discovery. `evaluate` therefore pairs every selection with a random subset of exactly
# its size, seed by seed.
#
# ## The result

# %%
evaluation = sercomp.evaluate(
    sources, targets, ["full", "standard-ga"], encoder=QUICK_ENCODER, seeds=seeds, measure_gap=False
)
show_table(evaluation.summary().drop(columns=["intra_uar", "gap"]), f"Live. Trained on {', '.join(sources)}.")

# %% [markdown]
# The recorded run leaves out each of the six corpora in turn, with five seeds.

# %% tags=["remove-input"]
paired = recorded("leave-one-out-paired").query("method == 'standard-ga'")
over_full, over_random = (row(paired, target=MEAN, baseline=name) for name in ("full", "random-subset"))
axes = plot_intervals(paired, "difference", hue="baseline")
axes.set_ylabel("Lead of standard-ga (UAR points)")
show(
    axes,
    "Recorded. The paired lead of standard selection over all features and over a random subset of its size, with 95% intervals.",
    "Differences in UAR between standard selection and two baselines, for each target and on average.",
)
say(f"""
    Averaged over the targets, standard selection is {lead(over_full)} compared with all features: the verdict is "{over_full["verdict"]}". Compared with a random subset it is
    {lead(over_random)}: "{over_random["verdict"]}".
""")

# %% [markdown]
# ## Limits
#
# This concerns dense features from a neural encoder, and a classifier with a well-tuned penalty, which already guards against useless features. With thousands of
# hand-crafted features of very uneven quality, or with a classifier that has no penalty, selection has more to offer. It also makes a model smaller, though here that saves
# little, since the encoder must compute all the features anyway.
#
# ## Exercises
#
# **1.** Use the formula above to predict the best accuracy that blind guessing of masks would reach in the shuffled experiment, and compare it with the GA's.
#
# ```{admonition} Solution
# :class: dropdown
# Take $a = 0.25$, the number of validation clips for $n$, and the number of fitness values for $M$. The GA beats the prediction, because its candidates are not independent draws.
# ```

# %% tags=["hide-cell", "solution"]
(fold,) = selector.fitness(*side).scorer.folds
n_clips, n_values = len(fold.validation_sets[0]), selector.population * len(selector.history_)
print(f"predicted {percent(0.25 + np.sqrt(2 * np.log(n_values) * 0.25 * 0.75 / n_clips))}, GA {percent(validated[-1])}")

# %% [markdown]
# **2.** Try a *filter* method, which ranks each feature on its own: keep the half with the largest $F$ statistic. Any scikit-learn pipeline can enter the comparison.
#
# ```{admonition} Solution
# :class: dropdown
# The pipeline has a selecting step, so it gets its random control too. A filter tends to keep many copies of the same strong signal.
# ```

# %% tags=["hide-cell", "solution"]
from sklearn.feature_selection import SelectPercentile
from sklearn.pipeline import make_pipeline

filtered = make_pipeline(SelectPercentile(percentile=50), sercomp.LeastSquaresSVM())
rivals = sercomp.evaluate(
    sources, targets, {"full": "full", "filter": filtered}, encoder=QUICK_ENCODER, seeds=seeds, measure_gap=False
)
show_table(rivals.compare("full"), "Live. Paired differences from all features, in UAR points.")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    {"Yes" if over_full["verdict"] == "better" else "No"}. On unseen corpora standard selection is {lead(over_full)} compared with keeping everything. Its validation score
    rises whether or not there is anything to find, so only new speakers and a random control can say what a selection is worth.
""")
