# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The verdict
#
# **Given every chance, does the proposed method deliver what its paper expects?**
#
# The [last chapter](results.ipynb) ran the method once, at our settings, and it did not beat using all features. Its authors could fairly object: the weights were
# a guess, the search was short, the pool was small. A negative result is worth something only after such excuses have been taken seriously. So we take them
# one at a time, then look for the reason, and last answer the three questions that {cite:t}`chaugule2025` ask.
#
# ```{admonition} You will learn
# :class: tip
# - to give a method its best chance without tuning on the target;
# - to see when a search starts to overfit;
# - to say on which data selection must win, and why ours are different.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
turns = [0, 0.25, 0.5, 1]

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from sercomp.book.claims import held, reversed_lead
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table, signed
from sercomp.book.plots.curves import plot_search_curves
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.report.figures import plot_curves, plot_ranking
from sercomp.studies.method.synthetic import synthetic_contest

seeds = begin(profile, seeds)
PROPOSED = "generalization-ga"

# %% [markdown]
# ## Expected and measured
#
# The paper's table is for English sources and EmoDB as the target. Its values are marked as plausible estimates, for other English corpora and a fine-tuned
# HuBERT, so the levels need not match ours. What we can compare is the *order* of the methods and the distances between them.

# %% tags=["remove-input"]
every, paired, gaps = (recorded(f"every-method{part}") for part in ("", "-paired", "-gap"))
expected = pd.DataFrame(
    {"expected UAR %": [70, 62, 64, 67], "expected gap": ["+8", "+16", "+15", "+9"]},
    pd.Index([PROPOSED, "full", "standard-ga", "dann"], name="method"),
)
german = every.query("scenario == 'cross-language' and target == 'emodb'").set_index("method")
show_table(
    expected.join(german[["access", "uar", "low", "high", "gap"]]),
    "Recorded, English to EmoDB, five seeds, on frozen features. The expected columns are the paper's estimates, not measurements.",
)
say(f"""
    The paper expected its method to lead all features by eight points on EmoDB. We measure it
    {lead(row(recorded("cross-language-paired"), target="emodb", method=PROPOSED, baseline="full"))}. The gaps are negative because EmoDB is
    easier than the sources.
""")

# %% [markdown]
# ## Every excuse in turn
#
# We stay with the paper's own transfer, and add nEMO as a second target. Each variant changes one thing.
#
# - **The weights.** Only their ratios matter, so $w_1$ stays at 1, and nine pairs of $w_2$ and $w_3$ compete. The sources alone choose the winner.
# - **The length.** Two searches run for 100,000 fitness values, one in each validation form.
# - **The luck of one run.** A consensus keeps the features that most of nine searches keep.
# - **The pool.** A wide pool has four layers and the hand-crafted eGeMAPS set. We search it feature by feature, and also try every set of whole blocks.
#
# ```{admonition} Algorithm: choosing the weights without the target
# :class: note
# 1. Set one source corpus aside. On the others, run the whole method: search, then SVM.
# 2. Score it on the corpus that was set aside, and repeat for each source.
# 3. Do so for every pair of weights, and keep the pair with the best mean.
# 4. Run the method on all the sources with that pair. Only now meet the target.
# ```

# %% tags=["remove-input"]
ablations = recorded("best-chance").query("target == @MEAN")
over_full, over_random = (
    ablations[ablations["baseline"] == name].set_index("method") for name in ("full", "random-subset")
)
best, weights = over_full["difference"].idxmax(), recorded("best-chance-weights")
show(
    plot_ranking(over_full.reset_index()),
    f"Recorded, on the benchmark clips, with five seeds and 95% intervals. Of {len(over_full)} variants, {(over_full['low'] > 0).sum()} clearly beat all the "
    f"features of their pool, and {(over_full['high'] < 0).sum()} clearly lose.",
    "The paired difference in UAR from all features, for each variant of the selection.",
)
tuned = recorded("fine-tuning-selection-paired").query("target == @MEAN and method == @PROPOSED")
say(f"""
    The best variant, picked in hindsight, is "{best}", at {lead(over_full.loc[best])}. Against a random subset of their own size,
    {(over_random["low"] > 0).sum()} of the {len(over_random)} are clearly ahead. No weights stand out: on left-out sources the nine pairs lie within
    {points(np.ptp(weights["source_uar"]))} of one another, and five seeds choose {(weights["chosen"] > 0).sum()} different winners. One excuse remains, that
    the features were frozen. On [fine-tuned features](fine-tuning.ipynb) the search is clearly ahead in {(tuned["low"] > 0).sum()} of {len(tuned)} scenarios.
""")

# %% [markdown]
# ## When the search starts to overfit
#
# The long searches show what more effort buys. On the left is what the search sees, and on the right what we care about. The horizontal axis is logarithmic.

# %% tags=["remove-input"]
curves = recorded("best-chance-courses")
curve = (
    curves.groupby(["method", "evaluations"])[["fitness", "target_uar", "all_features_uar"]]
    .mean()
    .loc["100,000 values"]
)
show(
    plot_search_curves(curves),
    "Recorded, access none. Fitness goes on rising long after the targets have stopped gaining. Thin lines are seeds.",
    "Fitness and target UAR over a hundred thousand fitness values, for both validation forms, with a level line for all features.",
)
first, last = curve.iloc[0], curve.iloc[-1]
say(f"""
    In the speakers form, fitness rises by {points(last["fitness"] - first["fitness"])}. The targets go from {percent(first["target_uar"])} to
    {percent(last["target_uar"])}, and are at their best, {percent(curve["target_uar"].max())}, after {curve["target_uar"].idxmax():,} values. All features give
    {percent(last["all_features_uar"])}. Beyond that point this search learns its validation speakers and nothing else. And we could not have known where to stop,
    because the left panel shows no sign of it. The strict form, which validates on whole corpora, holds up better.
""")

# %% [markdown]
# ## Why it loses, and when it wins
#
# A mask can only delete coordinates. It wins when the bias has coordinates of its own, as in our [synthetic corpora](fitness.ipynb). Now let us *turn* those
# features by a rotation $R$, so that each new feature in $xR$ is a blend of invariant, specific and noisy ones. Nothing is lost: the linear classifier $w$
# becomes $R^\top w$ and gives the same scores, though our SVM, which rescales each feature, shifts a little. But no mask can undo the blend.

# %%
contest = synthetic_contest(turns, seeds=max(seeds, 3))

# %% tags=["remove-input"]
axes = plot_curves(contest, x="turn", hue="method")
axes.set(xlabel="How far the features are turned (0: not at all, 1: at random)")
gain = contest.pivot(index="turn", columns="method", values="uar").eval("`generalization-ga-strict` - full")
show(
    axes,
    f"Live, on synthetic data. The search's lead over all features goes from {100 * gain.iloc[0]:+.0f} points to {100 * gain.iloc[-1]:+.0f} as the features are "
    "turned. Bands span the seeds.",
    "UAR on unseen synthetic corpora against the rotation. The search starts well above all features and falls towards them.",
)

# %% [markdown]
# An encoder's features are like the right-hand end. Nothing in its training asks it to keep the studio in some coordinates and the emotion in others, and
# [a probe still names the corpus](nuisance.ipynb) from whichever half we keep. Deleting features then only deletes evidence that the SVM would have averaged over.
#
# ## Does it earn its place by being small?
#
# Even a selection that cannot win may give a smaller model at little cost. For that it has to beat the cheap ways of being small: a random subset, and a
# filter that ranks each feature on its own.

# %% tags=["remove-input"]
sizes = recorded("compactness")
axes = plot_curves(sizes[sizes["method"] != "full"].sort_values("n_features"), x="n_features", hue="method")
everything = sizes.loc[sizes["method"] == "full", "uar"].iloc[0]
axes.axhline(100 * everything, color="black", linestyle="--")
axes.set(xscale="log", xlabel="Features kept (dashed: all 768)")
axes.set_xticks(ticks := [16, 32, 64, 128, 256, 512], ticks)
axes.minorticks_off()
small = sizes.query("method != 'F-test filter' and n_features < 200").groupby("method")[["uar", "n_features"]].mean()
show(
    axes,
    "Recorded, English to EmoDB and nEMO, with five seeds and 95% intervals. However they are chosen, fewer features score lower.",
    "UAR against the number of features for the search, a filter and random subsets. All rise towards the line of all features.",
)
say(f"""
    We start the search from masks of several sizes. Those that end with under 200 features, {small.loc[PROPOSED, "n_features"]:.0f} on average, reach
    {percent(small.loc[PROPOSED, "uar"])}, where as many random ones reach {percent(small.loc["random-subset", "uar"])} and all features {percent(everything)}. So being small is
    dear, and the search recovers little of the price. Nor does a small mask save time here, since the encoder computes all 768 features anyway.
""")

# %% [markdown]
# ## Among all the methods
#
# Here is every method of the book on the complete corpora. Compare only those with the same access.

# %% tags=["remove-input"]
overall = paired.query("scenario == 'leave-one-out' and baseline == 'full' and method != 'recommended'")
unaided = overall[overall["access"] == "none"]
show(
    plot_ranking(overall),
    f"Recorded, leaving one corpus out, with five seeds and 95% intervals. Of the methods with no access, "
    f"{(unaided['low'] > 0).sum()} clearly beat all features. Labelled methods get 100 labels.",
    "Every method's paired lead over all features, in order and marked by access. The leaders all see the target.",
)
means = every[every["target"] == MEAN].pivot(index=["access", "method"], columns="scenario", values="uar")
show_table(
    (100 * means.sort_values(["access", "leave-one-out"], ascending=False))
    .map("{:.1f}".format)
    .rename_axis(columns=None),
    "Recorded. Mean UAR (%) over each scenario's targets. The table every-method in book/results has each target, with intervals.",
)

# %% [markdown]
# ## Limits
#
# The verdict is on our reading of the paper, which has [its own table](../book/departures.md). Above all we did not test a large encoder after long fine-tuning,
# and HuBERT not at all. The variants ran on one transfer, whose two targets have nineteen speakers between them, so a gain of a point or two could have
# escaped us. One of eight points could not.
#
# ## Exercises
#
# **1.** The contest used the strict form. Does the paper's plainer form also win on the unturned data?
#
# ```{admonition} Solution
# :class: dropdown
# Hardly. Its classifier has trained on every corpus that validates it, so the specific features look useful and are kept.
# ```

# %% tags=["hide-cell", "solution"]
show_table(synthetic_contest([0], seeds=3, method=PROPOSED)[["method", "uar"]], "Live, on synthetic data, three seeds.")

# %% [markdown]
# **2.** Suppose that you stopped each long search at the point where its targets scored best. How much would that flatter the method?
#
# ```{admonition} Solution
# :class: dropdown
# Compare each run's best score with its last. The difference is what choosing a stopping point on the target would have added, with no better method.
# ```

# %% tags=["hide-cell", "solution"]
runs = curves.groupby(["method", "seed"])["target_uar"]
print(points((runs.max() - runs.last()).mean()))

# %% [markdown]
# ## The answer


# %% tags=["remove-input"]
def against(scenario, rival):
    return reversed_lead(row(paired, scenario=scenario, method=rival, baseline=PROPOSED))


gap = row(gaps, scenario="leave-one-out", baseline="full")
rivals = {
    (scenario, rival): against(scenario, rival)
    for scenario in ("cross-language", "cross-condition")
    for rival in ("full", "dann")
}
say(f"""
    The paper asks three questions.

    1. **Can such a framework be built so that it selects invariant features?** It can be built, and on synthetic data its strict form finds most of them. On speech, over six
       targets, it is {lead(against("leave-one-out", "random-subset"))} against a random subset of its size, and {lead(against("leave-one-out", "standard-ga"))}
       against standard selection.
    2. **What does it do to cross-corpus performance, and does it narrow the gap?** Against all features it is {lead(against("leave-one-out", "full"))}. The gap changes by
       {signed(gap["difference"])} points (95% interval {signed(gap["low"])} to {signed(gap["high"])}), where the paper expected it to fall by eight.
    3. **Does it beat a conventional model and domain adaptation, across languages and conditions?** {held(*rivals.values())}. Across languages it is
       {lead(rivals["cross-language", "full"])} against all features, and {lead(rivals["cross-language", "dann"])} against DANN, which also hears the target.
       Across conditions it is {lead(rivals["cross-condition", "full"])} and {lead(rivals["cross-condition", "dann"])}.
""")
