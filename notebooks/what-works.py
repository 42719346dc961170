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
from sercomp.methods.self_training import self_train
from sercomp.report.figures import plot_curves, plot_intervals, plot_ranking
from sercomp.report.self_training import plot_score_maps
from sercomp.studies._runs import fitted_on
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
# ## A larger encoder
#
# If the classifier has little left to give, the features may. Whisper-medium has 24 layers to Whisper-small's twelve. We take its middle one too, and change nothing else.

# %% tags=["remove-input"]
larger, larger_paired = recorded("larger-encoder"), recorded("larger-encoder-paired").query("target == @MEAN")
sizes = {"Whisper-small": scores, "Whisper-medium": larger}
by_size = pd.concat(table.query("method == @PLAIN").assign(method=name) for name, table in sizes.items())
show(
    plot_intervals(by_size),
    "Recorded: recommended on each encoder, on the benchmark clips, with 95% intervals.",
    "UAR of the plain recipe with Whisper-small and with Whisper-medium, on each target and on average.",
)
with_larger = row(larger, target=MEAN, method=PLAIN)["uar"]
say(f"""
    It reaches {percent(with_larger)}, which is {lead(row(larger_paired, method=PLAIN))}. The [verdict](verdict.ipynb) is unchanged: on these features the paper's search is
    {lead(row(larger_paired, method="generalization-ga"))} against keeping them all. The pack holds this layer, so `--encoder openai/whisper-medium` is all that you need to type.
    The price is a 3 GB download, and three times as long to hear each clip.
""")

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
# 3. Mix in a fifth of the plain recipe's scores, as an *anchor*. Make soft labels, and gently boost the classes that are rarely guessed.
# 4. Train again, with half of the weight on the sources and half on the target's guessed labels. Let the intercepts follow the guessed shares.
# 5. Score each target clip *as if it had been left out* of step 4, and go back to step 3, twenty times.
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
show(
    plot_intervals(both),
    f"Recorded, on the benchmark clips, with 95% intervals. Adapting takes the mean from {percent(mean_of(PLAIN))} to {percent(mean_of(ADAPTED))}, which removes "
    f"{100 * (mean_of(ADAPTED) - mean_of(PLAIN)) / (1 - mean_of(PLAIN)):.0f}% of the errors.",
    "UAR of the plain recipe, of z-scoring and of the adapted recipe on each target and on average.",
)
say(f"""
    Against the plain recipe it is {change(ADAPTED)}. Skip step 1 and take the rest apart: z-scoring alone is {change("z-scoring only", UNCHECKED)}, a single round
    {change("one round", UNCHECKED)}, leaving each clip's own guess in {change("own guess not left out", UNCHECKED)}, and dropping the boost {change("guesses not balanced", UNCHECKED)}.
    Two parts *cost* points on these even corpora: it would reach {percent(mean_of("no anchor"))} with no anchor, and {percent(mean_of("shares held even"))} with fixed intercepts. The next
    section shows what they buy.

    Two of these gains are too good to expect elsewhere. TESS is two voices that hardly vary within an emotion. And in URDU [the speaker gives the label away](corpora.ipynb), so
    clustering voices helps there. On the other four corpora the mean goes from {percent(by_target[PLAIN].drop([MEAN, "tess", "urdu"]).mean())} to
    {percent(by_target[ADAPTED].drop([MEAN, "tess", "urdu"]).mean())}.
""")

# %% [markdown]
# ## Knowing when not to
#
# Z-scoring and boosting both assume that the emotions are about equally common. Given a day of neutral telephone calls, they would find anger in it. Lopsided answers from
# the plain classifier are no warning, because a shift causes those too. But a shift moves all four clusters together, while an uneven mix
# empties some. So step 1 fits the plain scores as Gaussians with an unknown shift: with equal shares, with free ones, and as a single cluster. If free shares fit much better, or one
# cluster nearly as well, it declines and says why. It learns where clusters lie from left-out sources.
#
# That check has a blind spot. Where two emotions overlap, as CREMA-D's neutral and sad do, the lack of one looks just like a small shift. So self-training must survive being wrong.
# With free intercepts a class that wins few clips loses more, until it is nearly empty; the anchor keeps the guesses from drifting where classes overlap.

# %% tags=["remove-input"]
others, cremad = (
    sercomp.load_features(["emodb", "ravdess", "tess", "nemo"]),
    sercomp.load_features("cremad", benchmark_only=True),
)
adapter, lacking = fitted_on(others, sercomp.SelfTrainedSVM()).adapter_, cremad.take(cremad.y != "neutral")
parts = adapter.covariance, adapter.cross, adapter.judge, lacking.X, adapter.penalty
heads = adapter.judge, self_train(*parts, anchor=0, free_shares=False), self_train(*parts)
plain, rigid, whole = (percent(uar(lacking.y, model.classes_[head.scores(lacking.X).argmax(axis=1)])) for head in heads)
say(
    f"Live, on CREMA-D without its neutral clips: the plain recipe scores {plain}, self-training without those two parts {rigid}, and with them {whole}."
)
batches = recorded("adapting")
axes = plot_intervals(batches.query("target == @MEAN"), "difference", x="batch")
axes.set_xticks(axes.get_xticks(), axes.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
show(
    axes,
    "Recorded, averaged over six targets; lines are 95% intervals over batches. The check gives up gains on uneven batches to avoid the rare large loss.",
    "The change in UAR from adapting, for twelve kinds of batch, with and without the check. Without it, batches that are all neutral lose many points.",
)
cells, elsewhere = (
    batches.query("target != @MEAN and method == @ADAPTED"),
    recorded("adapting-elsewhere").query("target != @MEAN"),
)
blind = batches.query("target != @MEAN and method == @UNCHECKED")
say(f"""
    Averages can hide harm, so take each target with each kind of batch. Of {len(cells)} such pairs, {(cells["difference"] < -0.02).sum()} lose more than two points, and the worst loses
    {points(cells["difference"].min())}; without the check, {points(blind["difference"].min())}. We chose the settings while watching these pairs. So we repeated the test on Whisper-medium, and from each
    single source, nearly all of it unseen: {(elsewhere["difference"] < -0.02).sum()} of {len(elsewhere)} pairs lose more than two points, at worst {points(elsewhere["difference"].min())}. These are means over batches, and no
    guarantee: one batch lost {points(min(cells["worst"].min(), elsewhere["worst"].min()))}. The check also declines {percent(row(batches, target=MEAN, method=ADAPTED, batch="200 clips")["declined"])} of fair samples of 200.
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
# access on these six corpora, about 35 layers or mixes of layers of Whisper-medium and Whisper-large, and about 110 variants with access. That is a kind of fitting too. It cannot have flattered
# the first recipe much, since we kept the one that we started with, and each encoder's middle layer. The fixed settings of the second were chosen among those variants, so allow it a few points.
# We had aimed for a mean of 75% without access, and fell short with both encoders. In an unrecorded trial Whisper-large did about as well as Whisper-medium, at over twice the cost.
#
# ## Exercises
#
# **1.** Break it. Adapt to EmoDB's neutral clips alone, with and without the check, and count the right answers.
#
# ```{admonition} Solution
# :class: dropdown
# `adapt` takes new clips without fitting the sources again. Without the check, many neutral clips are dealt out to the other emotions.
# ```

# %% tags=["hide-cell", "solution"]
batch = sercomp.load_features("emodb").where(emotion="neutral")
for check in (True, False):
    said = model.set_params(check_mix=check).adapt(batch.X).predict(batch.X)
    print(f"check {check}: {np.sum(said == 'neutral')} of {len(batch)} called neutral. {model.note_}")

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
    Take a middle layer of a pretrained encoder, keep every feature, and tune a strong penalty by leaving out corpora: {percent(mean_of(PLAIN))} on unseen corpora, or {percent(with_larger)} with the larger encoder. If you have a few
    hundred unlabelled clips of the new one, with all the emotions well represented, let the classifier train on its own guesses: {percent(mean_of(ADAPTED))}. Listening to
    the target was worth more than everything that we did to the sources.
""")
