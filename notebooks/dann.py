# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DANN and its relatives
#
# **If we train the features to hide which corpus a clip came from, do they carry over better?**
#
# Selection can only keep or drop the features that it is given. A network can make new ones, and can be told what they
# should *not* contain. The domain-adversarial neural network (DANN) is the best-known way to do so, and the rival that
# {cite:t}`chaugule2025` choose for their own method. This chapter builds it, with the relatives that they review, and
# sets them all against two tricks that need no training.
#
# ```{admonition} You will learn
# :class: tip
# - to explain gradient reversal and MMD;
# - to compare an adapting method with its fair, cheap rival;
# - to say when aligning corpora must do harm.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
target = "nemo"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import sercomp
from sercomp.book.page import begin, lead, percent, row, say, show, show_table
from sercomp.book.plots.toys import plot_boundaries
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.contract import fit_with
from sercomp.methods.invariant import learn_then_classify, plain_network
from sercomp.report.figures import plot_curves, plot_ranking
from sercomp.studies.baselines.dann import shifted_toy

seeds = begin(profile, seeds)

# %% [markdown]
# ## The idea in two dimensions
#
# In this toy, both features tell the two classes apart, but the target's studio adds a constant to the second. A
# network trained on the source alone has no reason to distrust that feature. DANN also sees the target's clips, without
# their labels, and is punished for any feature that shows which corpus is which.

# %%
source, y, shifted, truth = shifted_toy()
small = {"width": 8, "dropout": 0, "steps": 200, "learning_rate": 0.02}
plain = learn_then_classify(None, **small).fit(source, y)
adversarial = fit_with(learn_then_classify("dann", **small), source, y, X_target=shifted)

# %% tags=["remove-input"]
boundaries = {"Emotion alone (access: none)": plain, "DANN (access: unlabelled)": adversarial}
show(
    plot_boundaries(source, y, shifted, truth, {name: model.decision_function for name, model in boundaries.items()}),
    f"Live, on made-up data; colours are classes. The plain network gets {percent(plain.score(shifted, truth))} of the "
    f"target right. DANN turns the boundary away from the shifted feature and gets {percent(adversarial.score(shifted, truth))}.",
    "Two scatter plots of a source and a target shifted upwards. The plain boundary is slanted and misses the target; "
    "DANN's is nearly upright and divides both.",
)

# %% [markdown]
# ## A game between two networks
#
# An extractor with weights $\theta$ makes features $z$. One head predicts the emotion from them, with loss $L_y$. A
# second head, the *adversary*, has weights $\phi$ and predicts the corpus, with loss $L_d$. The adversary tries to make
# its loss small, and the extractor tries to make it large:
#
# $$
# \min_{\theta}\; L_y(\theta) - \lambda\, L_d(\theta, \phi), \qquad \min_{\phi}\; L_d(\theta, \phi) .
# $$
#
# One backward pass serves both players. Between the features and the adversary sits a *gradient reversal*, which passes
# values forward unchanged and multiplies gradients by $-\lambda$ on the way back. With $K$ corpora counted equally, the
# extractor has won when $L_d$ stays at $\log K$, the loss of a guess.
#
# ```{admonition} Algorithm: DANN
# :class: note
# 1. Draw a balanced batch of source clips, and half as many target clips. Compute their features and z-score them together.
# 2. Compute $L_y$ on the source clips, and $L_d$ on all clips through the gradient reversal.
# 3. Take a gradient step, with $\lambda = 2 / (1 + e^{-10p}) - 1$ when a share $p$ of the steps is done. It starts at
#    zero, while the adversary still knows nothing.
# 4. After the last step, discard both heads and train the usual SVM on the sources' new features.
# ```
#
# The game is easy to get wrong. An adversary that becomes certain passes back almost no gradient, so we penalise its
# weights. An extractor with momentum overshoots, swapping the corpora instead of merging them, so we train without it.
# Both choices were made on synthetic data, where our first DANN did worse than none at all.
#
# The extractor can be the whole encoder, as in the [fine-tuning chapter](fine-tuning.ipynb). Here it is one layer of 128 units
# on the frozen features, which trains in a second. Both forms share one training loop and the same losses.
#
# ## The relatives
#
# **Maximum mean discrepancy** (`mmd`) replaces the adversary with a formula. For a kernel $k$ that measures how alike
# two clips are, source clips $s, s'$ and target clips $t, t'$,
#
# $$
# \mathrm{MMD}^2 = \mathbb{E}\,k(z_s, z_{s'}) + \mathbb{E}\,k(z_t, z_{t'}) - 2\,\mathbb{E}\,k(z_s, z_t),
# $$
#
# which for our Gaussian kernels is zero only when the two distributions agree. But two clouds can agree while anger in
# one lies on happiness in the other. **Local MMD** (`lmmd`) therefore matches them class by class, with the network's
# own predictions standing in, as pseudo-labels, for the target's labels. **Multi-task heads** predict gender or speaker with no reversal, in
# the hope that a network which is asked about both will keep them apart from emotion. They need no target, and neither
# does `dann-sources`, which only hides the source corpora from each other.
#
# The cheap rivals have no network. `corpus-zscore` subtracts each corpus's own mean from each feature and divides by
# its own deviation. `coral` goes on to give each source the target's correlations, by multiplying its features by
# $(C_s + I)^{-1/2}(C_t + I)^{1/2}$. Both read unlabelled target clips, just as DANN does, so they are its fair opponents.
# One more control matters: `network`, the same layer with no second loss. Without it we could not tell the effect of
# the adversary from the effect of the layer.

# %%
features = sercomp.load_features([*sources, target], QUICK_ENCODER, benchmark_only=True)
methods = {"network": plain_network()} | {name: name for name in ("full", "dann", "lmmd", "corpus-zscore")}
live = sercomp.evaluate(sources, target, methods, features=features, seeds=seeds, measure_gap=False, jobs=1)
show_table(
    live.summary().drop(columns=["intra_uar", "gap", "n_features"]),
    f"Live, on the benchmark clips. Trained on {', '.join(sources)}.",
)

# %% [markdown]
# ## Across all six corpora
#
# One target can flatter any method. The recorded run leaves out each corpus in turn, with five seeds.

# %% tags=["remove-input"]
scores, paired = recorded("dann"), recorded("dann-paired")
overall = paired[paired["target"] == MEAN]
over_full = overall[overall["baseline"] == "full"]
winners = over_full[over_full["low"] > 0]
show(
    plot_ranking(over_full),
    f"Recorded, on the benchmark clips; means over the targets with 95% intervals. {len(winners)} methods clearly beat "
    f"the SVM on all features, and {(winners['access'] == 'unlabelled').sum()} of those read the target's audio.",
    "Each method's lead in UAR over the SVM on all features, in order, marked by its access to the target.",
)


def versus(method, baseline):
    return lead(row(overall, method=method, baseline=baseline))


say(f"""
    The layer alone is {versus("network", "full")} against the SVM on all features. Measured from that control, DANN is
    {versus("dann", "network")}, MMD {versus("mmd", "network")} and LMMD {versus("lmmd", "network")}. Without the target,
    DANN between the sources is {versus("dann-sources", "network")}, the gender head
    {versus("multitask-gender", "network")} and the speaker head {versus("multitask-speaker", "network")}.

    Now the fair opponent. Against per-corpus z-scoring, DANN is {versus("dann", "corpus-zscore")}, LMMD
    {versus("lmmd", "corpus-zscore")} and CORAL {versus("coral", "corpus-zscore")}.
""")

# %% [markdown]
# ## Is the corpus really hidden?
#
# A beaten adversary proves little, since it may only be a weak one. So we train a fresh *probe*, a linear SVM that names
# the corpus from the finished features, and test it on speakers whom it has not met. We do so for several final values
# of $\lambda$. The target's score is drawn only for us to understand; no setting was chosen from it.

# %% tags=["remove-input"]
sweep = recorded("dann-strength")
off, usual, chance = row(sweep, strength=0), row(sweep, strength=1), 1 / sweep["corpora"].iloc[0]
curves = pd.concat(
    [
        sweep.assign(task=f"emotion in {usual['target']}"),
        sweep.assign(task="corpus, by the probe", uar=sweep["probe"], low=np.nan, high=np.nan),
    ]
).drop(columns="access")
axes = plot_curves(curves, x="strength", hue="task")
axes.set_xscale("symlog", linthresh=0.1)
axes.set_xticks(sweep["strength"], [f"{strength:g}" for strength in sweep["strength"]])
axes.set(xlabel="Final λ of DANN (access: unlabelled)", ylim=(0, 100))
show(
    axes,
    f"Recorded, from the English corpora. Between λ = 0 and λ = 1 the probe goes from {percent(off['probe'])} to "
    f"{percent(usual['probe'])}, where chance is {percent(chance)}, and emotion from {percent(off['uar'])} to "
    f"{percent(usual['uar'])}. The band is a 95% interval over speakers.",
    "The probe's UAR at naming the corpus, and the target's UAR on emotion, against the strength of the reversal.",
)

# %% [markdown]
# A stronger reversal does not hide more. Past a small $\lambda$ the probe finds the corpus again, most likely because the extractor learns to dodge
# one adversary instead of merging the corpora. The target's score hardly follows the probe either way.
#
# ## Limits
#
# Every network ran at one setting, and only the SVM after it was tuned, as for the selection methods. There is no honest
# way to tune $\lambda$ on a target without labels, and that is a real cost of these methods. One layer on pooled
# features is also the lightest form of DANN; the form that trains the encoder is measured under
# [fine-tuning](fine-tuning.ipynb). Above all, each method with `unlabelled` access assumes that the target mixes the emotions
# about as the sources do. Acted corpora are built that way. A day of real telephone calls is not.
#
# ## Exercises
#
# **1.** The sources are one quarter neutral and a target is nine tenths neutral. Suppose that the features of the two
# have exactly the same distribution, and that the classifier is perfect on the sources. What is the best accuracy that
# it can have on the target?
#
# ```{admonition} Solution
# :class: dropdown
# The same distribution of features gives the same distribution of answers, so it calls a quarter of the target neutral.
# At best that quarter and all of the other tenth are right: 35%. Perfect alignment *forces* the errors.
# ```
#
# **2.** Test that on speech. Keep all the target's neutral clips but only a tenth of the others, and compare `full` with
# `corpus-zscore` by the share of neutral clips that each recognises.
#
# ```{admonition} Solution
# :class: dropdown
# The target's mean is now close to the mean of neutral speech, so z-scoring moves neutral clips to the centre, where
# all four classes meet. Open the cell below for the code and its result.
# ```

# %% tags=["hide-cell", "solution"]
kept = (features.column("corpus") != target) | (features.y == "neutral") | (np.arange(len(features)) % 10 == 0)
recalls = {}
for prior, chosen in {"even target": features, "mostly neutral target": features.take(kept)}.items():
    run = sercomp.evaluate(
        sources, target, ["full", "corpus-zscore"], features=chosen, seeds=1, measure_gap=False, jobs=1
    )
    neutral = run.predictions.query("emotion == 'neutral'")
    recalls[prior] = (neutral["predicted"] == "neutral").groupby([neutral["method"], neutral["access"]]).mean()
pd.DataFrame(recalls).round(2)

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
best = scores[scores["target"] == MEAN].set_index("method")["uar"]
say(f"""
    Hiding the corpus from features that have seen the target's audio gives a mean UAR of {percent(best["dann"])}, against
    {percent(best["full"])} for the plain SVM. Hiding the sources from each other gives {percent(best["dann-sources"])}.
    Subtracting each corpus's mean and dividing by its deviation gives {percent(best["corpus-zscore"])}.
""")
