# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Stability and nuisance factors
#
# **Does selection remove what should not matter, and whom does the recogniser fail?**
#
# A mean UAR hides two things. It does not say what else the features still carry, such as the corpus, the voice or its gender. And it does not say how the errors
# are shared out. {cite:t}`chaugule2025` expect their features to be stable from run to run, and their scores to be even over genders and sentences. A method
# could be worth having for that alone, so we check.
#
# ```{admonition} You will learn
# :class: tip
# - to test whether a selection has removed a nuisance;
# - to tell real spread between groups from sampling noise;
# - to read a confusion matrix for the mark of a shift.
# ```

# %% tags=["parameters"]
profile = "quick"
sources = ["emodb", "ravdess", "tess", "nemo"]
target = "cremad"

# %% tags=["hide-input"]
import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

import sercomp
from sercomp.book.page import begin, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import new_axes, plot_intervals
from sercomp.report.theme import BLUE, GREY, INK
from sercomp.studies.verdict.nuisance import group_scores, probes

_ = begin(profile)
PROPOSED = "generalization-ga"

# %% [markdown]
# ## Do runs agree?
#
# If there were a core of invariant features, each run should find much of it. We measure agreement by the [stability index](search.ipynb) $\Phi$, which is 1 for
# identical masks and 0 for random ones. Each seed has its own validation speakers, so $\Phi$ asks whether the mask belongs to the *corpora* or to those few people.

# %% tags=["remove-input"]
stability = recorded("nuisance-stability").pivot(index="target", columns="method", values="stability")
show_table(
    stability.map("{:z.2f}".format).rename_axis(index="left out", columns=None),
    f"Recorded, access none. Stability over five seeds. The proposed search averages {stability[PROPOSED].mean():.2f}, barely above chance.",
)

# %% [markdown]
# Low stability alone is no fault. Where many features carry the same signal, any of them will do, and runs may disagree while all are good. But it does mean that
# the mask explains nothing. It would be a mistake to publish such a list as "the invariant features".
#
# ## What is still in there?
#
# The direct test is a *probe*: a classifier that is trained to read the nuisance from the kept features.
#
# ```{admonition} Algorithm: probing a selection
# :class: note
# 1. Take the sources' clips, with all features, with the selected ones, and with as many random ones.
# 2. For the corpus and for gender, train a linear SVM on most speakers and test it on the others.
# 3. For the speaker, train on most clips of everyone and test on their other clips.
# 4. If the selection removes a factor, its probe must fall further than the random subset's.
# ```

# %% tags=["remove-input"]
probed = recorded("nuisance-probes")
axes = plot_intervals(probed, x="factor")
chance = probed.drop_duplicates("factor")["chance"]
axes.hlines(100 * chance, np.arange(3) - 0.4, np.arange(3) + 0.4, color=INK, linestyle=":")
axes.set(xlabel="What the probe reads (dotted: guessing)", ylabel="The probe's UAR (%)", ylim=(0, 103))
show(
    axes,
    "Recorded. After selection the probes do about as well as before, and as after a random selection. Lines span 30 runs.",
    "The probes' UAR for corpus, gender and speaker, with all features and three selections. All lie far above guessing.",
)


def probe(factor, method):
    return percent(row(probed, factor=factor, method=method)["uar"])


say(f"""
    The corpus is read with a UAR of {probe("corpus", "full")} from all features and {probe("corpus", PROPOSED)} from the selected ones. For gender the two are
    {probe("gender", "full")} and {probe("gender", PROPOSED)}, and for the speaker {probe("speaker", "full")} and {probe("speaker", PROPOSED)}, where a random subset
    gives {probe("speaker", "random-subset")}. Keep that last figure in mind when you share features: they identify people.
""")

# %% [markdown]
# ## How unevenly does it fail?
#
# Now score each speaker of a target on their own. The scores will differ, but so would the scores of identical speakers, because each has only a few clips. With
# $n_c$ clips of emotion $c$ and a recall of $r_c$, chance alone gives a group's UAR over $C$ emotions the variance
#
# $$
# \frac{1}{C^2} \sum_c \frac{r_c (1 - r_c)}{n_c} .
# $$
#
# We can see that noise without the formula, by dealing the same answers out to the speakers at random.

# %%
answers = sercomp.evaluate(sources, target, "full", encoder=QUICK_ENCODER, seeds=1, measure_gap=False).predictions
rng = np.random.default_rng(0)
dealt = answers.assign(speaker=answers.groupby("emotion")["speaker"].transform(rng.permutation))
real, by_chance = (group_scores(table, "speaker")["uar"] for table in (answers, dealt))

# %% tags=["remove-input"]
axes = new_axes(height=3)
for scores, label, colour in ((by_chance, "answers dealt at random", GREY), (real, "real speakers", BLUE)):
    axes.hist(100 * scores, np.arange(25, 101, 5), color=colour, alpha=0.6, label=label)
axes.set(xlabel="A speaker's UAR (%)", ylabel="Speakers")
axes.legend()
show(
    axes,
    f"Live, on {target}, access none. The speakers' scores have a deviation of {points(real.std())}, where chance alone gives {points(by_chance.std())}.",
    "Two histograms of UAR by speaker. That of the real speakers is wider than that of the randomly dealt answers.",
)
spread = recorded("nuisance-spread")
deviation = spread[spread["groups"] >= 5].groupby(["factor", "method", "access"])["deviation"].mean()
show_table(
    (100 * deviation).unstack("factor").map("{:.1f}".format).rename_axis(columns=None),
    "Recorded. The deviation of UAR between groups, in points, averaged over the targets that have at least five complete groups.",
)
by = deviation.droplevel("access")
say(f"""
    Between speakers the deviation is {points(by["speaker", "full"])} with all features and {points(by["speaker", PROPOSED])} with the proposed selection. Between
    sentences it is {points(by["sentence", "full"])} and {points(by["sentence", PROPOSED])}; TESS and nEMO have very few clips of each, so much of that is noise.
    On {target}, the same recogniser gives one person {percent(real.min())} and another {percent(real.max())}.
""")

# %% [markdown]
# Gender gets the same treatment, with intervals over speakers. TESS has only women, and URDU's few women do not cover the four emotions evenly, so we leave both out.

# %% tags=["remove-input"]
genders = recorded("nuisance-gender").query("target not in ('tess', 'urdu')")
ahead = genders.pivot(index=["method", "target"], columns="gender", values="uar").eval("female - male")
show(
    plot_intervals(genders.query("method == 'full'"), hue="gender"),
    f"Recorded, with all features. Women score higher on {(ahead['full'] > 0).sum()} of {len(ahead['full'])} targets. A hollow dot has too few speakers for an interval.",
    "UAR for women and for men on each of four corpora, with 95% intervals.",
)
say(f"""
    The mean distance between women's and men's UAR is {points(ahead["full"].abs().mean())} with all features, {points(ahead[PROPOSED].abs().mean())} with the
    proposed selection, and {points(ahead["recommended-adapted"].abs().mean())} after [adapting](what-works.ipynb). Only CREMA-D and RAVDESS have enough speakers to say much.
""")

# %% [markdown]
# ## Which emotions are confused?
#
# Each row below is a true emotion, and sums to 100. A good recogniser has a dark diagonal. A shifted corpus has a dark *column*.

# %% tags=["remove-input"]
confusions = recorded("nuisance-confusions").query("method == 'full'")
figure = Figure(figsize=(7.5, 5))
for ax, (name, cells) in zip(figure.subplots(2, 3).flat, confusions.groupby("target"), strict=True):
    shares = 100 * cells.pivot(index="emotion", columns="predicted", values="share").fillna(0)
    sns.heatmap(shares, annot=True, fmt=".0f", cmap="mako_r", vmin=0, vmax=100, cbar=False, ax=ax)
    ax.set(title=name, xlabel="Answer", ylabel="True emotion")
    ax.tick_params(axis="y", rotation=0)
    ax.label_outer()
mistakes = confusions.query("emotion != predicted").sort_values("share", ascending=False).drop_duplicates("target")
worst = mistakes.iloc[0]
show(
    figure,
    f"Recorded, all features, access none, in percent. The commonest mistake differs by corpus: the six have {len(mistakes.groupby(['emotion', 'predicted']))} different ones.",
    "Six confusion matrices of four emotions, one for each target corpus.",
)
say(f"""
    On {worst["target"]}, {percent(worst["share"])} of the {worst["emotion"]} clips are called {worst["predicted"]}. If some pair of emotions simply sounded alike, every
    corpus would confuse that pair, and in both directions. A mistake that goes one way, in one corpus, is a misplaced boundary, and that can be moved.
""")

# %% [markdown]
# ## Limits
#
# A linear probe that fails does not prove a factor gone, though one that succeeds proves it present. A speaker's score mixes the recogniser's bias with that
# person's acting. Gender is recorded as two categories here, and our tables know nothing of age, accent or speech impairments, which may matter more.
#
# ## Exercises
#
# **1.** How few features still give the corpus away? Probe random subsets of several sizes.
#
# ```{admonition} Solution
# :class: dropdown
# A few dozen random features are enough to name the corpus far better than guessing. A mask would have to drop nearly everything.
# ```

# %% tags=["hide-cell", "solution"]
clips = sercomp.load_features(sources, QUICK_ENCODER, benchmark_only=True)
masks = {size: rng.permutation(clips.X.shape[1]) < size for size in (8, 32, 128)}
probes(clips, masks).pivot(index="method", columns="factor", values="uar").rename_axis("features").round(2)

# %% [markdown]
# **2.** How much of the variance between the live run's speakers is real?
#
# ```{admonition} Solution
# :class: dropdown
# Independent variances add, so subtract the variance of the dealt answers from that of the real ones.
# ```

# %% tags=["hide-cell", "solution"]
print(percent(1 - by_chance.var() / real.var()))

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Selection removes none of the nuisances that we probed. Its masks have a stability of {stability[PROPOSED].mean():.2f}, and still name the corpus with a UAR of
    {probe("corpus", PROPOSED)}. The recogniser fails *people* unevenly, with or without it, so report the spread over speakers beside every mean.
""")
