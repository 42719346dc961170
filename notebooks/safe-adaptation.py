# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Adapting safely
#
# **How do you tune a method for a corpus whose labels you may not see?**
#
# [Self-training](what-works.ipynb) has six settings, and its bolder ones can do real harm. It is tempting to try them on the targets and keep what scores best. But then the
# targets are no longer unseen, and the score promises nothing about yours. This chapter shows how `recommended-adapted` chooses its settings from the sources alone,
# and how it decides when to decline. Then it tries to break the result.
#
# ```{admonition} You will learn
# :class: tip
# - why label shift, a change in how common each emotion is, defeats adaptation, and how to detect it without labels;
# - to validate on the sources, with perturbations that add troubles they do not have;
# - to put a price on safety.
# ```

# %% tags=["parameters"]
profile = "quick"
sources = ["ravdess", "cremad", "tess"]
target = "nemo"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

import sercomp
from sercomp.book.page import begin, lead, percent, points, row, say, show, signed
from sercomp.book.plots.self_training import plot_gain_and_risk
from sercomp.book.records import recorded
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.linear.blas import one_thread
from sercomp.methods.self_training.pseudo_targets import CLASS_PRIORS, Sources, simulated_batches
from sercomp.methods.self_training.search import SEARCHED, BatchValidation, fair_gain, worst_loss
from sercomp.methods.self_training.solver import Settings
from sercomp.report.figures import plot_intervals
from sercomp.studies.recipes import ADAPTED, EVEN
from sercomp.studies.recipes.adapting import SINGLE_EMOTION, draw_batch

_ = begin(profile)

# %% [markdown]
# ## A shift, or a missing emotion?
#
# Z-scoring and boosting both assume that the emotions are about equally common. Give them a day of angry telephone calls, and they will find joy in it.

# %%
training = sercomp.load_features(sources, QUICK_ENCODER)
groups = training.column("corpus"), training.column("person")
labelled = training.X, training.y, *groups
bold = sercomp.SelfTrainedSVM(assume_even=True).fit(*labelled)
careful = sercomp.SelfTrainedSVM().fit(*labelled)
models = {"not adapted": bold.unadapted_, EVEN: bold, ADAPTED: careful}

angry = sercomp.load_features("emodb", QUICK_ENCODER).where(emotion="angry").X
bold.adapt(angry)
careful.adapt(angry)
for name, model in models.items():
    n_right = np.sum(model.predict(angry) == "angry")
    print(f"{name}: {n_right} of {len(angry)} called angry")

# %% [markdown]
# Lopsided answers from the plain classifier are no warning, because a shift causes those too. But a shift moves all four clusters of scores together, while an uneven class prior
# empties some. So the *gate* fits the plain scores as Gaussians with an unknown shift, three times: with equal shares, with free ones, and as a single cluster. If free shares
# fit much better, or one cluster nearly as well, it declines and says why.
#
# The gate has a blind spot. Where two emotions overlap, as CREMA-D's neutral and sad do, the lack of one looks just like a small shift. So self-training must survive being wrong.
# With free intercepts, a class that wins few clips loses more, until it is nearly empty. And the *anchor* keeps a share $\alpha$ of the plain scores. Of $k$ classes, an absent
# one moves the mean score by only about $s / (k - 1)$, where $s$ is the scores' spread. A larger mean $m$ is surely a shift, which the anchor would preserve, so it fades:
#
# $$
# \alpha = \text{anchor} \cdot \min\left(1,\ \frac{s}{(k - 1)\, \lVert m \rVert}\right).
# $$
#
# ## Validating on perturbed sources
#
# How strong an anchor, and how strict a gate? Leave-one-corpus-out validation makes each source a *pseudo-target*, as it does for the penalty. But the next corpus may be harder than any that we have: of six corpora,
# one is always the hardest, and its five sources cannot show it. So each pseudo-target also gets three *perturbations*. Muted, its emotions lie half as far apart. Blurred, only one
# pair does. Both lose their shift, so that adapting has nothing to repair and everything to lose. Tilted, all its clips move towards one emotion.
#
# ```{admonition} Algorithm: choosing a plan
# :class: note
# 1. Leave out each source in turn, and simulate 720 batches in all, of 50 to 200 clips, unperturbed and under every perturbation. A fifth are fair samples. In the others, one emotion is absent, or has half,
#    80% or all of the batch.
# 2. Set the gate so that one fair sample in ten looks too uneven, and at most one single emotion in ten looks like several.
# 3. Adapt to the batches that pass, and score each against the plain recipe. A declined batch gains 0.
# 4. Group the batches by class prior, perturbation and source, and again with the emotion in place of the source. The *risk* is the mean loss in the worst group.
# 5. Search the settings for the most gain on fair samples, less the risk: balance and anchor together, then the others one at a time.
# ```
#
# That is thousands of adaptations, but each is a small linear system, and `fit` does them all in seconds. Here is the first part of the search.

# %%
rng, penalty = np.random.default_rng(0), careful.unadapted_.penalty_
with one_thread():
    left_out = Sources(*labelled, penalty).pseudo_targets(rng)
    drawn = simulated_batches(left_out, list(CLASS_PRIORS), rng)
    validation = BatchValidation(left_out, drawn)
    grid = pd.DataFrame(ParameterGrid(SEARCHED[0]))
    tried = [Settings(**pair) for pair in grid.to_dict("records")]
    outcomes = [validation.outcomes(settings) for settings in tried]
grid["gain"] = [fair_gain(outcome) for outcome in outcomes]
grid["risk"] = [worst_loss(outcome) for outcome in outcomes]

# %% tags=["remove-input"]
best = grid.loc[(grid["gain"] - grid["risk"]).idxmax()]
show(
    plot_gain_and_risk(grid, best),
    f"Live, on the sources alone. Each line is one anchor, with the balance growing from 0 (hollow) to 1. The ring marks the choice: balance {best['balance']:g} and anchor {best['anchor']:g}. "
    "Nothing lies above its dashed line, along which gain less risk is the same.",
    "Gain on fair samples against the loss in the worst group, for twenty settings. The middle balances with stronger anchors have the least risk.",
)
chosen = recorded("recipes-settings").query("method == @ADAPTED")
say(f"""
    Many settings come out nearly equal, so the choice depends on the sources and the seed. The {len(chosen)} recorded fits, five for each target, chose
    {len(chosen[list(vars(Settings()))].drop_duplicates())} different plans, with anchors from {chosen["anchor"].min():g} to {chosen["anchor"].max():g}. The recorded intervals include that variation.
    `self-training` runs the same search on fair samples alone, with no gate and no regard for risk.
""")

# %% [markdown]
# ## Does it hold on real targets?
#
# Now we draw awkward batches from each real target. The plan was made before the method heard any of them.

# %% tags=["remove-input"]
batches = recorded("adapting")
mixed = batches[~batches["batch"].isin(SINGLE_EMOTION)]
axes = plot_intervals(mixed.query("target == @MEAN"), "difference", x="batch")
axes.set_xticks(axes.get_xticks(), axes.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
show(
    axes,
    "Recorded, averaged over six targets; lines are 95% intervals over batches. Caution costs points on fair samples, and saves some on uneven ones.",
    "The change in UAR from adapting, for eleven kinds of batch, with the careful and the bold recipe. The careful one stays at or above zero.",
)


def harm(table, method=ADAPTED):
    """How many pairs of a target and a kind of batch lose over two points."""
    pairs = table.query("target != @MEAN and method == @method")["difference"]
    return f"{(pairs < -0.02).sum()} of {len(pairs)} (the worst change is {signed(pairs.min())})"


elsewhere = recorded("adapting-elsewhere").assign(method=ADAPTED)
unseen_single, single = (table[table["batch"].isin(SINGLE_EMOTION)] for table in (elsewhere, batches))
say(f"""
    Averages can hide harm, so take each target with each kind of batch, and count the pairs that lose more than two points. For `recommended-adapted` that is {harm(mixed)}, and for
    `self-training` {harm(mixed, EVEN)}. We repeated the test on Whisper-medium and from each single source, where we had not scored it before:
    {harm(elsewhere[~elsewhere["batch"].isin(SINGLE_EMOTION)])}.

    A batch of one emotion is the hardest case. There `self-training` is ruinous: {harm(single, EVEN)}. The gate stops most such batches, but not all: {harm(single)}, and
    in the repeat {harm(unseen_single)}. It is fooled when one emotion's clips scatter over several clusters, as RAVDESS's sad ones do.
""")

# %% [markdown]
# ## Limits

# %% tags=["remove-input"]
lone = elsewhere.query("target == @MEAN and batch == '200 clips' and setting.str.endswith('alone')")
say(f"""
    These are means over batches, and no guarantee: among the six targets' batches with several emotions, one lost {points(mixed.query("method == @ADAPTED")["worst"].min())}. The gate also declines
    {percent(row(batches, target=MEAN, method=ADAPTED, batch="60 clips")["declined"])} of fair samples of 60 clips. With one source, halves of its speakers stand in for corpora, and they differ
    much less than corpora do. It then declines {percent(lone["declined"].mean())} of fair samples of 200, so give it several sources.

    The six settings come from the sources, but the procedure is ours, and we knew these six corpora when we wrote it. We added the blurring and the fading anchor because CREMA-D is
    hard, we studied this validation among the five acted corpora, and we scored four versions of the procedure on the targets. The last added a fixed limit, which often overrides the validated one: the odds against a single emotion must be 100 to 1. We kept it for its safety; two earlier ones had a higher mean. So read the first count above as optimistic,
    and the repeat as the fairer test. The repeat led to one rule: sources with under four speakers, such as TESS alone, always decline, because their gate let single emotions through.
""")

# %% [markdown]
# ## Exercises
#
# **1.** The perturbations are invented troubles. How much of the risk would validation see without them? Hold the balance at 0.75, and compare the anchors.
#
# ```{admonition} Solution
# :class: dropdown
# The unperturbed sources can show only part of the risk. A plan that is safe for them alone suits only corpora that are no harder than they are.
# ```

# %% tags=["hide-cell", "solution"]
grid["unperturbed"] = [worst_loss(outcome.query("perturbation == 'itself'")) for outcome in outcomes]
(100 * grid.query("balance == 0.75").set_index("anchor")[["risk", "unperturbed"]]).round(1)

# %% [markdown]
# **2.** Make one emotion rarer and rarer in the target. When does the gate close, and what does each recipe score by then?
#
# ```{admonition} Solution
# :class: dropdown
# The gate needs a clear shortage before it closes, so the anchor carries the cases in between. On a strongly shifted target, removing the shift can pay even when an emotion is
# missing, and declining then gives up a gain.
# ```

# %% tags=["hide-cell", "solution"]
clips, table = sercomp.load_features(target, QUICK_ENCODER, benchmark_only=True), {}
for n_angry in (60, 30, 10, 0):
    batch = draw_batch(clips, (n_angry, 60, 60, 60), np.random.default_rng(0))
    bold.adapt(batch.X)
    careful.adapt(batch.X)
    table[n_angry] = {name: percent(uar(batch.y, model.predict(batch.X))) for name, model in models.items()}
    table[n_angry]["declined"] = bool(careful.note_)
pd.DataFrame(table).T.rename_axis("angry clips")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
price = row(recorded("recipes-paired"), target=MEAN, method=EVEN)
say(f"""
    Let the sources play the target, give them worse troubles than they have, and charge each setting for its worst case. That leaves the target unseen, and it has a price: on our six even
    corpora, the bold `self-training` is {lead(price)}. Use it when you know how your corpus was made up, and `recommended-adapted` when you do not.
""")
