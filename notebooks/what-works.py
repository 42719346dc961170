# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What works
#
# **After all these experiments, what should you use?**
#
# The answer depends on one thing: whether you can listen to the new corpus before you must answer. This chapter gives a recipe for each case, takes both apart to
# see which parts carry the weight, and tries to break the second.
#
# ```{admonition} You will learn
# :class: tip
# - to tell the few choices that matter from the many that do not;
# - to let a classifier teach itself a new corpus;
# - to detect, without labels, when it must not.
# ```

# %% tags=["parameters"]
profile = "quick"
sources = ["ravdess", "cremad", "tess"]
target = "nemo"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import sercomp
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.results import MEAN
from sercomp.report.figures import plot_curves, plot_intervals, plot_ranking
from sercomp.report.self_training import plot_score_maps
from sercomp.studies.adapting import draw_batch
from sercomp.studies.recipes import ADAPTED, PLAIN, UNCHECKED, emobox_folds

_ = begin(profile)

# %% [markdown]
# ## With no access: a plain classifier, well tuned
#
# `recommended` is the [baseline](all-features.ipynb): the middle layer of Whisper-small, all its features, corpora and emotions weighted equally, and a strong penalty chosen by
# leaving out source corpora. We had hoped for something cleverer. Each row below takes one part away, or adds one idea.

# %% tags=["remove-input"]
scores, paired = recorded("recipes"), recorded("recipes-paired").query("target == @MEAN")
changes = paired.query("baseline == @PLAIN and access == 'none'")


def mean_of(method):
    return row(scores, target=MEAN, method=method)["uar"]


def change(method, baseline=PLAIN):
    return lead(row(paired, method=method, baseline=baseline))


layers = recorded("layers").query("target == @MEAN").set_index("layer")["uar"]
show(
    plot_ranking(changes),
    f"Recorded, leaving one corpus out and testing on the benchmark clips, with 95% intervals. Of {len(changes)} changes, {(changes['high'] < 0).sum()} clearly do harm and "
    f"{(changes['low'] > 0).sum()} clearly help.",
    "The paired difference in UAR from the recommended recipe for each change. Removing parts costs points; additions lie near zero.",
)
fusion = recorded("recipes-fusion").query("target == @MEAN")
say(f"""
    The recipe reaches {percent(mean_of(PLAIN))}. Three choices carry it. The [layer](features.ipynb) is worth {points(layers[6] - layers[12])} over the last one. With a weak
    penalty it is {change("weak penalty")}, and without balancing the corpora {change("corpora not balanced")}. Mixing layers, projecting out the directions in which speakers
    differ, training on what listeners heard, and a kernel all leave it about where it was. So do augmented copies, on these clean targets; [in noise they pay](noise.ipynb).

    What of pitch and loudness, which people say they listen to? *Late fusion* trains a second SVM on the hand-crafted eGeMAPS set, and mixes the two classifiers' scores.
""")
axes = plot_curves(fusion.assign(method="late fusion"), x="weight", hue="method", legend=False)
axes.set_xlabel("Weight of the hand-crafted classifier")
axes.figure.set_figheight(2.7)
show(
    axes,
    f"Recorded, access none, with a 95% interval. The best weight, picked in hindsight, adds {points(fusion['uar'].max() - fusion['uar'].iloc[0])}.",
    "Mean UAR against the fusion weight. It is flat for small weights and then falls steadily.",
)

# %% [markdown]
# ## With unlabelled audio: let it teach itself
#
# A new corpus is [shifted](corpus-bias.ipynb), but its emotions still form clusters. Z-scoring removes most of the shift. After that the classifier's guesses are right often
# enough to serve as labels, and from them it learns what the sources could not teach: which directions separate the emotions *here*, and which only separate these speakers.
#
# ```{admonition} Algorithm: recommended-adapted
# :class: note
# 1. Decline if the target has under 50 clips, or if its emotions look unevenly mixed.
# 2. Z-score each corpus on its own clips. Train the least-squares SVM on the sources, and score the target.
# 3. Turn the scores into soft labels, and boost the classes that are rarely guessed.
# 4. Train again, with half of the weight on the sources and half on the target's guessed labels.
# 5. Score each target clip *as if it had been left out* of step 4, and go back to step 3, ten times.
# ```
#
# The penalty is chosen by letting each source play the target. Step 5 keeps a wrong guess from confirming itself, and for least squares it is free. If clip $i$ has the
# label $y_i$, the fitted score $s_i$ and the *leverage* $h_i = \omega_i\, x_i^\top G^{-1} x_i$, then its score without itself is
#
# $$
# s_{-i} = \frac{s_i - h_i\, y_i}{1 - h_i} .
# $$

# %%
training, clips = sercomp.load_features(sources), sercomp.load_features(target, benchmark_only=True)
model = sercomp.SelfTrainedSVM().fit(
    training.X, training.y, training.column("corpus"), training.column("person"), X_target=clips.X
)
before, after = uar(clips.y, model.unadapted_.predict(clips.X)), uar(clips.y, model.predict(clips.X))
print(f"UAR {percent(before)}, then {percent(after)}. {model.note_}")

# %% tags=["remove-input"]
plain_scores = model.unadapted_.class_scores(clips.X)
show(
    plot_score_maps(
        {"Before (access: none)": plain_scores, "After (access: unlabelled)": model.class_scores(clips.X)},
        clips.y,
        model.classes_,
    ),
    f"Live, on {clips.corpora[0]}. Each clip lies towards the corner of the emotion that it scores highest, and has the colour of its true emotion. UAR goes from {percent(before)} to {percent(after)}.",
    "Two scatter plots of the target's clips by their class scores. After adapting, the four colours form four separate clusters.",
)
both = scores[scores["method"].isin([PLAIN, "z-scoring only", ADAPTED])]
by_target = both.pivot(index="target", columns="method", values="uar")
declined = by_target.index[by_target[ADAPTED] == by_target[PLAIN]]
show(
    plot_intervals(both),
    f"Recorded, on the benchmark clips, with 95% intervals. Adapting takes the mean from {percent(mean_of(PLAIN))} to {percent(mean_of(ADAPTED))}, which removes "
    f"{100 * (mean_of(ADAPTED) - mean_of(PLAIN)) / (1 - mean_of(PLAIN)):.0f}% of the errors.",
    "UAR of the plain recipe, of z-scoring and of the adapted recipe on each target and on average.",
)
say(f"""
    Against the plain recipe it is {change(ADAPTED)}. It declined on {" and ".join(declined) or "no target"}.
    Without its check it would reach {percent(mean_of(UNCHECKED))}. Measured from there, z-scoring alone is {change("z-scoring only", UNCHECKED)}, a single round
    {change("one round", UNCHECKED)}, and leaving each clip's own guess in {change("own guess not left out", UNCHECKED)}. Without the boost of step 3 it is
    {change("guesses not balanced", UNCHECKED)}; we keep the boost for small batches.

    Two of these gains are too good to expect elsewhere. TESS is two voices that hardly vary within an emotion. And in URDU [the speaker gives the label away](corpora.ipynb), so
    clustering voices helps there. On the other four corpora the mean goes from {percent(by_target[PLAIN].drop([MEAN, "tess", "urdu"]).mean())} to
    {percent(by_target[ADAPTED].drop([MEAN, "tess", "urdu"]).mean())}.
""")

# %% [markdown]
# ## Knowing when not to
#
# The recipe assumes that the emotions are about equally common. Give it a day of neutral telephone calls, and it will find anger in a quarter of them. Lopsided answers from
# the plain classifier are no warning, because a shift causes those too. But the two look different from close by. A shift moves all four clusters together, while an uneven mix
# empties some. So step 1 fits the plain scores twice, as four Gaussians with an unknown shift: once with equal shares, and once with free ones. If free shares fit much better, it
# declines, and says why. Where the clusters lie, and how large shifts usually are, it learns from left-out sources.

# %% tags=["remove-input"]
batches = recorded("adapting")
checked = batches.query("target == @MEAN and method == @ADAPTED").set_index("batch")
axes = plot_intervals(batches.query("target == @MEAN"), "difference", x="batch")
axes.tick_params(axis="x", rotation=35)
show(
    axes,
    f"Recorded, averaged over six targets; lines are 95% intervals over batches. With the check, the worst kind of batch loses {points(checked['difference'].min())} on average.",
    "The change in UAR from adapting, for ten kinds of batch, with and without the check. Without it, uneven batches lose many points.",
)
cells = batches.query("target != @MEAN and method == @ADAPTED").sort_values("difference")
failures = cells[cells["difference"] < -0.02]
unchecked = row(batches, target=MEAN, method=UNCHECKED, batch="80% neutral")
say(f"""
    On batches that are 80% neutral, adapting blindly loses {points(unchecked["accuracy_change"])} of accuracy. The check declines
    {percent(checked.loc["80% neutral", "declined"])} of them. It also declines {percent(checked.loc["200 clips", "declined"])} of fair samples of 200, which is the price.

    It is not a guarantee. Of {len(cells)} pairs of a target and a kind of batch, {len(failures)} lose more than two points:
    {"; ".join(f"{cell.target} with {cell.batch}, {points(cell.difference)}" for cell in failures.itertuples())}. Where two emotions overlap, as CREMA-D's neutral and sad do,
    the lack of one looks just like a small shift. If you know that an emotion is absent, do not adapt, or train without it.
""")

# %% [markdown]
# ## Beside other systems
#
# Published figures use other sources and other test clips, so the table is for orientation. Its last row is another task: eight emotions within RAVDESS, on the six folds of
# actors that the EmoBox benchmark uses.

# %% tags=["remove-input"]
four_speakers = row(recorded("recipes-emodb-speakers"), method=PLAIN)["uar"]
published = pd.DataFrame(
    [
        (
            "Unseen EmoDB, speakers 12, 14, 15 and 16",
            four_speakers,
            "91",
            "WavLM trained on MSP-Podcast (audeering/ser-tests)",
        ),
        ("Unseen RAVDESS", row(scores, target="ravdess", method=PLAIN)["uar"], "70", "the same, on a subset"),
        ("RAVDESS, eight emotions", emobox_folds()["uar"], "75.3", "Whisper large v3 (EmoBox, arXiv 2406.07162)"),
    ],
    columns=["test", "uar", "published", "by"],
)
show_table(
    published,
    "The UAR column is recommended, with access none; the last row is live. We quote the published figures at second hand and did not reproduce them.",
)

# %% [markdown]
# ## Limits
#
# No target's label reached either recipe, and the penalties come from the sources. But *we* saw the targets' scores. While developing, we compared about 55 variants without
# access and about 25 with it on these six corpora, and chose the fixed settings among them. That is a kind of fitting too. It cannot have flattered the first recipe much,
# since we kept the one that we started with. The self-training variants lay within about three points of one another, so allow for that much. We had aimed for a mean of 75% without access,
# and fell short. A larger encoder is the most promising thing that we could not try.
#
# ## Exercises
#
# **1.** Break it. Adapt to a batch that is 80% neutral, with and without the check, and count the right answers.
#
# ```{admonition} Solution
# :class: dropdown
# `adapt` takes new clips without fitting the sources again. Without the check, most neutral clips are dealt out to the other emotions.
# ```

# %% tags=["hide-cell", "solution"]
batch = draw_batch(clips, (6, 6, 76, 7), np.random.default_rng(0))
for check in (True, False):
    said = model.set_params(check_mix=check).adapt(batch.X).predict(batch.X)
    print(
        f"check {check}: {np.sum(said == 'neutral')} of {len(batch)} called neutral, {percent(np.mean(said == batch.y))} right. {model.note_}"
    )

# %% [markdown]
# **2.** How much unlabelled audio does it need? Adapt to fair samples of several sizes, and test on the whole target.
#
# ```{admonition} Solution
# :class: dropdown
# A few dozen clips already locate the shift. Learning the target's own directions takes hundreds. One draw of each size is noisy, so repeat before you conclude.
# ```

# %% tags=["hide-cell", "solution"]
samples = {size: draw_batch(clips, size, np.random.default_rng(0)) for size in (50, 100, 200, 400)}
pd.Series(
    {size: uar(clips.y, model.adapt(sample.X).predict(clips.X)) for size, sample in samples.items()}, name="UAR"
).round(3)

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Take a middle layer of a pretrained encoder, keep every feature, and tune a strong penalty by leaving out corpora: {percent(mean_of(PLAIN))} on unseen corpora. If you have a few
    hundred unlabelled clips of the new one, with all the emotions well represented, let the classifier train on its own guesses: {percent(mean_of(ADAPTED))}. Listening to
    the target was worth more than everything that we did to the sources.
""")
