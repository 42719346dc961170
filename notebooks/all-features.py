# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # All features
#
# **How far does a linear classifier get on a new corpus when we select nothing?**
#
# Every cure in this book has to beat this baseline, so it deserves our best effort. A weak baseline makes any
# method look good, and the easiest way to weaken this one is to leave a single number at its default.
#
# ```{admonition} You will learn
# :class: tip
# - to build a baseline that is hard to beat;
# - to explain why a strong penalty helps most away from home;
# - to tune it by leaving out source corpora.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
targets = ["emodb", "nemo"]

# %% tags=["hide-input"]
import pandas as pd

import sercomp
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.linear.svm import LeastSquaresSVM
from sercomp.report.figures import plot_curves, plot_intervals
from sercomp.studies.baselines.classifiers import penalty_curves

seeds = begin(profile, seeds)

# %% [markdown]
# ## The classifier
#
# A support vector machine (SVM) gives each emotion $c$ a score $w_c^\top x + b_c$ and answers with the highest. The
# usual SVM learns $w_c$ with the hinge loss. We use the *least-squares* SVM, which asks for a score of $+1$ on
# the clips of emotion $c$ and $-1$ on all others, and pays for the squared error:
#
# $$
# \min_{w_c,\,b_c}\; \sum_i \omega_i \,\bigl(w_c^\top x_i + b_c - y_{ic}\bigr)^2 \;+\; \lambda \lVert w_c \rVert^2 .
# $$
#
# This is ridge regression on labels. It has a closed-form solution, and that is what makes the
# [fitness function](fitness.ipynb) cheap enough to search with. Two choices in the formula matter more than the loss.
#
# The first is the clip weights $\omega_i$. Our sources differ in size by more than a factor of ten. If each clip
# counted once, the classifier would be a model of the largest corpus with a few corrections from the rest. So the
# weights sum to one, each corpus gets an equal share, and each emotion gets an equal part of its corpus's share.
# The features are standardised with the same weights, on the sources alone.
#
# The second is the penalty $\lambda$, which shrinks the weights towards zero. The rest of this chapter is about it.
#
# ```{admonition} Algorithm: the full baseline
# :class: note
# 1. For each source corpus, train on the other sources with every candidate $\lambda$, and score that corpus.
# 2. Keep the $\lambda$ with the best mean UAR. With one source, hold out speakers instead of corpora.
# 3. Train on all the sources with that $\lambda$.
# ```
#
# Step 1 is *leave-one-corpus-out validation*. It imitates the real task, meeting a new corpus, without touching the target.

# %%
training = sercomp.load_features(sources, QUICK_ENCODER)
svm = LeastSquaresSVM().fit(training.X, training.y, corpus=training.column("corpus"))
svm.penalty_

# %% [markdown]
# ## What the penalty does
#
# To see why we tune it this way, fix $\lambda$ at each of several values and score the classifier twice: on new
# speakers of the source corpora, and on the targets. We look at the targets here only to understand. Nothing that
# we see on them goes back into a method.

# %%
curves = penalty_curves(sources, targets)

# %% tags=["remove-input"]
home = curves[curves["tested_on"] == "source speakers"]
away = curves[curves["tested_on"] != "source speakers"].groupby("penalty")["uar"].mean()
best_home, best_away = home.loc[home["uar"].idxmax(), "penalty"], away.idxmax()
axes = plot_curves(curves, x="penalty", hue="tested_on")
axes.axvline(svm.penalty_, color="grey", linestyle=":")
axes.set(xscale="log", xlabel="Penalty λ (dotted: the choice made on the sources)")
show(
    axes,
    f"Live. Source speakers score best at λ = {best_home:g}, and the targets on average at λ = {best_away:g}. "
    "Bands are 95% intervals over speakers.",
    "UAR against the penalty on a logarithmic axis, for held-out source speakers and for each target corpus.",
)
say(f"""
    On the targets, the mean UAR goes from {percent(away.iloc[0])} at the weakest penalty to {percent(away.max())} at
    the best one. Leaving out source corpora picked $\\lambda = {svm.penalty_:g}$, which gives
    {percent(away[svm.penalty_])}. The penalty that suits the source speakers would have given {percent(away[best_home])}.
""")

# %% [markdown]
# Why should shrinking help more away from home? Write the features in their principal directions. The penalty
# multiplies the unpenalised weight on a direction of variance $\sigma^2$ by $\sigma^2 / (\sigma^2 + \lambda)$. It hardly
# touches the few strong directions and all but removes the many faint ones. With a weak penalty the classifier
# leans on faint directions, where a small difference between emotions is easy to see because nothing else varies
# *in the sources*. A new microphone or language can move every clip a long way along just such a direction, and a
# large weight turns that move into a wrong answer. A strong penalty gives up those fine distinctions.
#
# Mind the scale when you compare with other tools. Our weights sum to one, so $\lambda = 1$ on $n$ clips is
# scikit-learn's `RidgeClassifier(alpha=n)`. Its default, `alpha=1`, lies at the far left of the figure.
#
# ## Is least squares good enough?
#
# The paper asks for an SVM and does not say which. Before we lean on least squares for a whole book, we should
# check it against the hinge loss. The recorded run gives both the same clip weights, the same standardisation and the
# same tuning: seven penalties, chosen by leaving out source corpora. It adds the classifier that a first attempt
# would use, `RidgeClassifier` with its default penalty on standardised features.

# %% tags=["remove-input"]
classifiers, paired = recorded("classifiers"), recorded("classifiers-paired")
show(
    plot_intervals(classifiers),
    "Recorded on the benchmark clips, leaving one corpus out. Lines are 95% intervals over speakers; TESS has too few speakers for one.",
    "UAR of three linear classifiers on each of the six corpora and on average.",
)
hinge, untuned = (row(paired, target=MEAN, method=name) for name in ("hinge-svm", "default-ridge"))
say(f"""
    Averaged over the targets, the least-squares SVM reaches {percent(row(classifiers, target=MEAN, method="full")["uar"])}.
    The hinge SVM is {lead(hinge)}; the verdict of the paired comparison is "{hinge["verdict"]}". The default ridge
    classifier is {lead(untuned)}.
""")

# %% [markdown]
# ## Through the protocol
#
# `evaluate` runs the same baseline with all the [rules of the experiment](protocol.ipynb) in force. It also holds out some
# source speakers to measure the *generalization gap*: how much UAR is lost between new speakers and a new corpus.

# %%
baseline = sercomp.evaluate(sources, targets, ["full"], encoder=QUICK_ENCODER, seeds=seeds)
show_table(baseline.summary(), f"Live. Trained on {', '.join(sources)}.")

# %% [markdown]
# A negative gap is no mistake. It says that the target is easier than the sources: its emotions are acted more
# plainly, or its unclear clips were thrown out. The gap mixes the difficulty of a corpus with the cost of moving to
# it, so compare gaps between methods on one target, never between targets.
#
# ## Limits
#
# With three or four sources, the choice of $\lambda$ rests on three or four validation folds, and it can miss. The
# classifier is linear; nothing here says that a kernel or a network could not do better. And the weights treat all
# corpora as equally informative, although two speakers surely teach less than ninety.
#
# ## Exercises
#
# **1.** Train the classifier without telling it the corpora, so that large corpora dominate. Keep the penalty
# that was chosen above. What happens on each target?
#
# ```{admonition} Solution
# :class: dropdown
# Leave out the `corpus` argument; the classes are still balanced. Open the cell below for the code and its result.
# ```

# %% tags=["hide-cell", "solution"]
from sercomp.evaluation.metrics import uar

pooled = LeastSquaresSVM(svm.penalty_).fit(training.X, training.y)
tested = {name: sercomp.load_features(name, QUICK_ENCODER) for name in targets}
pd.DataFrame(
    {
        name: {
            "corpora equal": uar(clips.y, svm.predict(clips.X)),
            "clips equal": uar(clips.y, pooled.predict(clips.X)),
        }
        for name, clips in tested.items()
    }
).round(3)

# %% [markdown]
# **2.** What does the classifier become as $\lambda$ grows without bound?
#
# ```{admonition} Solution
# :class: dropdown
# The solution is $w_c = (C + \lambda I)^{-1} b_c$, where $C$ is the features' covariance and $b_c$ their covariance
# with the label. For large $\lambda$ this tends to $b_c / \lambda$, and with balanced classes $b_c$ points from the
# overall mean to the mean of emotion $c$. So the classifier compares a clip with the class means by a dot product,
# and ignores how features vary together.
# ```
#
# ## The answer

# %% tags=["remove-input"]
say(f"""
    With no selection at all, a linear classifier reaches a mean UAR of
    {percent(row(classifiers, target=MEAN, method="full")["uar"])} on corpora that it has never seen, where guessing gives
    25%. Weighting the corpora and tuning the penalty on left-out ones is worth {points(untuned["difference"])} over the
    default ridge classifier. That is the baseline to beat.
""")
