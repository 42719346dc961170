# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # An honest protocol
#
# **When can you believe a score?**
#
# The cures in this book promise a few points of UAR. A careless experiment can produce more than that from nothing. So we will
# first get an excellent score the wrong way, then repair the experiment, and end with rules that the package enforces.
#
# ```{admonition} You will learn
# :class: tip
# - to find speaker leakage and repair it;
# - to give a score an interval that counts people;
# - to say what a method sees of its target.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
corpus = "nemo"
sources = ["ravdess", "cremad", "tess"]

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

import sercomp
from sercomp.book.examples import draw_bars
from sercomp.book.page import begin, percent, points, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_intervals
from sercomp.report.theme import BLUE, GREEN, ORANGE, RED

seeds = begin(profile, seeds)

# %% [markdown]
# ## A suspiciously good score
#
# Take one corpus, shuffle its clips into four folds, and predict each fold from the other three. This is ordinary
# cross-validation. We score by the unweighted average recall over the $C$ emotions,
#
# $$
# \mathrm{UAR} = \frac{1}{C} \sum_{c=1}^{C} \frac{\text{clips of emotion } c \text{ that were recognised}}{\text{clips of emotion } c} .
# $$

# %%
data = sercomp.load_features(corpus, QUICK_ENCODER)
svm = sercomp.LeastSquaresSVM(penalty=0.1)
by_clip = cross_val_predict(svm, data.X, data.y, cv=KFold(4, shuffle=True, random_state=0))
print(f"UAR {percent(uar(data.y, by_clip))}")

# %% [markdown]
# No test clip was in the training set, so what could be wrong? The *speakers* were. For each test clip, the classifier had
# heard the same person act the same emotion in the same session, many times over. It can learn "this is how this woman
# sounds when she does sad", which is of no use on anyone else. The repair is to keep all of a speaker's clips in one fold.

# %%
by_speaker = cross_val_predict(svm, data.X, data.y, cv=GroupKFold(4), groups=data.column("speaker"))
print(f"UAR {percent(uar(data.y, by_speaker))}")

# %% tags=["remove-input"]
leakage = recorded("leakage")
inflation = leakage.pivot(index="corpus", columns="split", values="uar").eval("`by clip` - `by speaker`")
say(f"""
    The same data and the same classifier now score {points(uar(data.y, by_clip) - uar(data.y, by_speaker))} lower. That part of the
    first score was *speaker leakage*. The recorded run repeats the experiment on all six corpora, with a tuned penalty and five
    shuffles.
""")
show(
    plot_intervals(leakage, x="corpus", hue="split"),
    f"Recorded. Splitting by clip adds between {100 * inflation.min():.1f} points ({inflation.idxmin()}) and "
    f"{100 * inflation.max():.1f} ({inflation.idxmax()}). Lines are 95% intervals; TESS has too few speakers for one.",
    "UAR within each corpus when folds are split by clip and by speaker. Splitting by clip is higher on every corpus.",
)

# %% [markdown]
# The leak is largest where there are few speakers, or where [the speaker gives the label away](corpora.ipynb). It is small in CREMA-D,
# whose many speakers leave the classifier no choice but to learn what they share.
#
# ## Count speakers, not clips
#
# The same thought applies to uncertainty. A score on three thousand clips looks precise. But if nine people spoke those clips, we
# have nine independent observations of how the recogniser does on a new person. A *bootstrap* makes this concrete: draw a new test
# set from the old one with replacement, score it, and see how much the score moves. We can draw clips, or we can draw speakers.

# %%
predictions = data.clips.assign(predicted=by_speaker)
intervals = {
    "clips": uar_with_interval(predictions.assign(speaker=predictions["id"])),
    "speakers": uar_with_interval(predictions),
}

# %% tags=["remove-input"]
table = pd.DataFrame(intervals).T.rename_axis("resampling")
show_table(table, f"Live. One score on {corpus}, with two opinions on its uncertainty.")
widths = table["high"] - table["low"]
say(
    f"Resampling speakers gives an interval {widths['speakers'] / widths['clips']:.1f} times as wide. It is the one to believe."
)

# %% [markdown]
# Every interval in this book is made as follows.
#
# ```{admonition} Algorithm: an interval for UAR
# :class: note
# 1. Draw $n$ speakers with replacement from the $n$ of the test set, and draw again if an emotion is lost. Draw the seeds of the
#    runs in the same way.
# 2. Compute the UAR of the drawn speakers, averaged over the drawn seeds.
# 3. Repeat 2,000 times, and take the standard deviation $s$ of the results.
# 4. Report $\mathrm{UAR} \pm t_{n-1}\, s \sqrt{n / (n - 1)}$, with Student's $t$ for 95%. With under five speakers, report none.
# ```
#
# Such intervals are wide, and two methods' intervals will nearly always overlap. That does not make the methods equal. Most
# of the width comes from some speakers being hard for *every* method. So we compare methods in *pairs*: on each draw, we take the
# difference between the two scores on the same speakers and seeds. What they share cancels.
#
# ## What may a method see of the target?
#
# Across corpora there are subtler leaks. If you standardise the features after pooling source and target, the model has used the
# target. If you try ten settings and report the best on the target, so have you. Using the target is often legitimate. Hiding
# it is not, so every method in this book declares its *access*:
#
# | Access | The method sees | It suits someone who |
# |---|---|---|
# | `none` | nothing of the target, and answers each clip alone | ships a model to unknown users |
# | `unlabelled` | the target's audio | has recordings but no labels |
# | `labelled` | also some labels, from speakers who are not tested | can pay for a little annotation |
#
# The sources need dividing too, because a feature search must validate on speakers that its classifier has not heard, and we
# want a source score that the search has not seen either.

# %% tags=["remove-input"]
roles = pd.DataFrame(
    [[60, 20, 20, 0], [75, 25, 0, 0], [100, 0, 0, 50]],
    index=["Search, for the intra-corpus score", "Search, for the target", "Final classifier"],
    columns=["trains", "validates the search", "intra-corpus test", "target corpus"],
)
axes = draw_bars(
    roles, dict(zip(roles, (BLUE, ORANGE, GREEN, RED), strict=True)), "Source speakers (%), then the target", 2.2
)
axes.set_xticks([0, 25, 50, 75, 100])
show(
    axes,
    "The whole method runs twice: once without some source speakers, who then give the intra-corpus score, and once with all of them.",
    "Three bars show which share of the source speakers trains, validates and tests in each step. The target appears only in the last.",
)

# %% [markdown]
# The *generalization gap* is the intra-corpus UAR minus the target's UAR. The paper wants it small. Never read it alone, though: a
# method can close the gap by getting worse on the sources.
#
# ## The rules
#
# 1. A target takes no part in training, scaling, selection or tuning.
# 2. Every method declares its access, and every table shows it.
# 3. No speaker and no recording is on both sides of a split.
# 4. Intervals resample speakers. Comparisons are paired, over at least five seeds.
# 5. Baselines get the same tuning as the proposed method, and every selection is compared with a random subset of its size.
# 6. Numbers in the text are computed from tables, and conclusions follow them.
#
# One call runs an experiment under these rules. The random control comes along without being asked for.

# %%
evaluation = sercomp.evaluate(
    sources, corpus, ["full", "generalization-ga"], encoder=QUICK_ENCODER, seeds=seeds, measure_gap=False
)
show_table(
    evaluation.compare("full"), "Live. Paired differences in UAR points. With under five seeds there is no verdict."
)

# %% [markdown]
# The rules are not left to good will. Recordings are known by a fingerprint of their samples, so a source cannot come back as a
# target under another name.

# %%
from dataclasses import replace

renamed = replace(data, clips=data.clips.assign(corpus="my-new-corpus", person="someone"))
try:
    sercomp.evaluate(corpus, renamed, ["full"], encoder=QUICK_ENCODER)
except sercomp.SercompError as refusal:
    print(refusal)

# %% [markdown]
# ## Limits
#
# A fingerprint catches exact copies in any lossless format, but not a copy that was resampled or compressed. No software can tell
# that two corpora hired the same actor, or what the encoder heard in pretraining. And rule 1 has a human side: whoever runs many
# experiments on the same six corpora slowly fits their own choices to them. Our intervals speak of new speakers in *these* corpora,
# not of new corpora.
#
# ## Exercises
#
# **1.** Leak the sentences instead. Split the corpus so that the sentences are new but the speakers are not. Is the score nearer to
# the split by clip or to the split by speaker?
#
# ```{admonition} Solution
# :class: dropdown
# Pass the sentence as the group. It stays near the split by clip: in an acted corpus every sentence is said in every emotion, so
# knowing a sentence is little help.
# ```

# %% tags=["hide-cell", "solution"]
if "sentence" in data.clips:
    by_sentence = cross_val_predict(svm, data.X, data.y, cv=GroupKFold(4), groups=data.column("sentence"))
    print(f"UAR {percent(uar(data.y, by_sentence))}")

# %% [markdown]
# **2.** Twenty methods are equally good, and each one's score on a target has independent noise with a deviation of two points. You
# report the best. By how much do you expect to overstate it?
#
# ```{admonition} Solution
# :class: dropdown
# By the expected maximum of twenty normal draws, nearly two deviations. The cell below simulates it. This is the size of many
# published improvements.
# ```

# %% tags=["hide-cell", "solution"]
print(f"{np.random.default_rng(0).normal(0, 2, (10_000, 20)).max(axis=1).mean():.1f} points")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Believe a score when its test speakers are new, its use of the target is declared, and its interval counts people. Breaking only
    the first of these added up to {points(inflation.max())} here, far more than any selection method in this book gains.
""")
