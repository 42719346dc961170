# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Cross-corpus results
#
# **Does generalization-aware selection transfer better than its baselines?**
#
# {cite:t}`chaugule2025` ran no experiment. Their paper describes a method and a protocol, and gives a table of values that it marks as plausible estimates. We now have
# the parts to measure it: [features](features.ipynb), a [fitness](fitness.ipynb), a [search](search.ipynb) and [a protocol](protocol.ipynb). This chapter tests the selection stage on frozen features.
# The paper would [fine-tune the encoder](fine-tuning.ipynb) first, which has its own chapter.
#
# ```{admonition} You will learn
# :class: tip
# - to state a claim as a paired difference before looking;
# - to read the paper's three claims off the measured tables.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
targets = ["emodb", "nemo"]
methods = ["full", "standard-ga", "generalization-ga"]

# %% tags=["hide-input"]
import pandas as pd

import sercomp
from sercomp.book.examples import draw_roles
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_intervals, plot_matrix
from sercomp.studies.runner import RECORDED_SCENARIOS

seeds = begin(profile, seeds)

# %% [markdown]
# ## What would count as success
#
# It is wise to say this before looking. The proposal makes three claims, and each is a paired difference on unseen corpora,
#
# $$
# \Delta = \operatorname*{mean}_{\text{targets}} \; \operatorname*{mean}_{\text{seeds}} \; \bigl(\mathrm{UAR}_\text{proposed} - \mathrm{UAR}_\text{baseline}\bigr) .
# $$
#
# Against **all features**, $\Delta > 0$ says that the selection is worth doing. Against **standard selection**, it says that the new fitness is the reason. Against a **random
# subset** of the same size, it says that the search found anything at all. We count a claim as shown when the 95% interval of $\Delta$ lies above zero.
#
# ```{admonition} Algorithm: one run of the proposed method
# :class: note
# 1. Tune the SVM's penalty on the sources, with all features.
# 2. Search for the fittest mask, validating on held-out source speakers.
# 3. Tune and train the SVM on all source speakers, with that mask.
# 4. Predict each target clip on its own.
# ```
#
# ## The scenarios
#
# The paper names three kinds of transfer, with corpora that mostly need a licence. We build each from open corpora, and add the most general test, leaving each corpus out in
# turn. It contains the cross-studio and cross-condition rows, so the four are not independent evidence.

# %% tags=["remove-input"]
show(
    draw_roles(RECORDED_SCENARIOS),
    "Each row is one training run. URDU, the only spontaneous speech, is never a source.",
    "A grid of scenarios by corpora, with each cell marked as a source, a target or unused.",
)

# %% [markdown]
# ## One transfer, live
#
# The paper's own example trains on English and tests on German. We add Polish.

# %%
evaluation = sercomp.evaluate(sources, targets, methods, encoder=QUICK_ENCODER, seeds=seeds)
show_table(
    evaluation.summary(),
    f"Live. Trained on {', '.join(sources)}. A method named random-subset is a selection's control.",
)

# %% [markdown]
# ## Every corpus in turn
#
# One target is one anecdote. Leaving out each of the six gives the broadest view that we have. `generalization-ga` is the paper's method as we read it; `generalization-ga-strict`
# validates on corpora that its classifier never saw; `generalization-pso` swaps the genetic algorithm for a swarm.

# %% tags=["remove-input"]
summary, paired = recorded("leave-one-out"), recorded("leave-one-out-paired")
shown = summary[~summary["method"].str.contains(":")]
means = shown[shown["target"] == MEAN].set_index("method")
show(
    plot_intervals(shown),
    f"Recorded, five seeds. The methods' means lie within {points(means['uar'].max() - means['uar'].min())} of one another; the targets differ far more. "
    "Lines are 95% intervals; TESS has too few speakers for one.",
    "UAR of six methods on each left-out corpus and on average.",
)

# %% [markdown]
# These intervals overlap because they are mostly about which speakers happened to be recorded. Pairing removes what the methods share.

# %% tags=["remove-input"]
show(
    plot_intervals(paired[paired["baseline"] == "full"], "difference"),
    "Recorded, five seeds. Each selection's paired difference from all features. Above the line, selecting helps.",
    "Paired differences in UAR from all features for four selection methods, on each target and on average.",
)
overall = paired[paired["target"] == MEAN]
claims = {
    name: row(overall, method="generalization-ga", baseline=name) for name in ("full", "standard-ga", "random-subset")
}
say(f"""
    Now the three claims, averaged over the six targets.

    1. Against all features the proposed method is {lead(claims["full"])}. Verdict: **{claims["full"]["verdict"]}**.
    2. Against standard selection it is {lead(claims["standard-ga"])}. Verdict: **{claims["standard-ga"]["verdict"]}**.
    3. Against a random subset of its size it is {lead(claims["random-subset"])}. Verdict: **{claims["random-subset"]["verdict"]}**.

    Against all features, the strict form is {lead(row(overall, method="generalization-ga-strict", baseline="full"))}, and the swarm is
    {lead(row(overall, method="generalization-pso", baseline="full"))}.
""")

# %% [markdown]
# Does the kind of transfer change the answer? Here is the first claim in each scenario.

# %% tags=["remove-input"]
by_scenario = recorded("every-method-paired").query("method == 'generalization-ga' and baseline == 'full'")
show_table(
    by_scenario.set_index("scenario").loc[list(RECORDED_SCENARIOS), ["access", "difference", "low", "high", "verdict"]],
    "Recorded, five seeds. The proposed method minus all features, averaged over each scenario's targets.",
)

# %% [markdown]
# ## The gap
#
# The paper's own measure of success is a small generalization gap: the UAR on held-out source speakers minus the UAR on the target.

# %% tags=["remove-input"]
show_table(
    means[["access", "intra_uar", "uar", "low", "high", "gap", "macro_f1", "n_features"]],
    "Recorded. Means over six targets and five seeds.",
)
say(f"""
    The gap is {points(means.loc["full", "gap"])} with all features and {points(means.loc["generalization-ga", "gap"])} with the proposed selection. The paper expected it to halve.
""")

# %% [markdown]
# ## Why so little?
#
# Selection assumes that the bias sits in some features and the emotion in others. That was true of our synthetic data, and there [it worked](search.ipynb). But nothing in an encoder's training
# asks it to keep the two in separate coordinates. If the corpus shifts the features along a *direction* that touches all of them a little, no mask can remove it. The first exercise tests
# this. Meanwhile a mask has one bit of freedom for each feature, and only a few corpora to judge by, so the search finds it easier to fit the validation speakers than to find what transfers.
#
# ## Limits
#
# These results hold for one frozen encoder, one layer, a linear classifier, one setting of the fitness weights and searches of 1,640 masks. The [next chapter](verdict.ipynb) lifts those
# limits one by one. A mean over six corpora says nothing certain about a seventh. And with many comparisons on one page, expect the odd interval to exclude zero by chance.
#
# ## Exercises
#
# **1.** Does the corpus live in a few features? Rank the features by how strongly they differ between corpora, drop the worse half, and ask a probe to name the corpus from the rest.
#
# ```{admonition} Solution
# :class: dropdown
# The probe hardly notices. Even the half that differs least between corpora, taken together, gives the corpus away.
# ```

# %% tags=["hide-cell", "solution"]
from dataclasses import replace

from sklearn.feature_selection import f_classif

from sercomp.studies.bias import corpus_probe

everything = sercomp.load_features(ACTED, QUICK_ENCODER, benchmark_only=True)
calmest = f_classif(everything.X, everything.column("corpus"))[0].argsort()[: everything.X.shape[1] // 2]
for name, features in {
    "all": everything,
    "calmest half": replace(everything, blocks={"half": everything.X[:, calmest]}),
}.items():
    answers = corpus_probe(features)
    print(f"{name}: the probe is right on {percent((answers['named'] == answers['corpus']).mean())} of clips")

# %% [markdown]
# **2.** Which emotions are confused in the live run? Draw the confusion matrix of the first method on the last target.
#
# ```{admonition} Solution
# :class: dropdown
# `evaluation.predictions` has a row for each clip. Look for a dark *column*: one answer given too often is the mark of a [shifted corpus](corpus-bias.ipynb).
# ```

# %% tags=["hide-cell", "solution"]
clips = evaluation.predictions.query("method == @evaluation.methods[0]")
clips = clips[clips["target"] == clips["target"].iloc[-1]]
confusion = pd.crosstab(
    clips["emotion"], clips["predicted"], normalize="index", rownames=["True emotion"], colnames=["Answer"]
)
show(
    plot_matrix(confusion, "Share of clips"),
    "Live. Rows are true emotions and sum to 100.",
    "A confusion matrix of the four emotions.",
)

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    {"Yes" if all(claim["verdict"] == "better" for claim in claims.values()) else "Not on these features"}. Over six unseen corpora the proposed selection reaches a mean UAR of
    {percent(means.loc["generalization-ga", "uar"])}. All features reach {percent(means.loc["full", "uar"])}, standard selection {percent(means.loc["standard-ga", "uar"])} and a random
    subset {percent(means.loc["random-subset", "uar"])}.
""")
