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
# The answer depends on one thing: whether you can listen to the new corpus before you must answer. This chapter gives a recipe for each case, and takes both apart to
# see which parts carry the weight.
#
# ```{admonition} You will learn
# :class: tip
# - to tell the few choices that matter from the many that do not;
# - to let a classifier teach itself a new corpus;
# - to judge a score by how many recipes were tried.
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
from sercomp.book.plots.self_training import plot_score_maps
from sercomp.book.records import recorded
from sercomp.evaluation.metrics import uar
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_curves, plot_intervals, plot_ranking
from sercomp.studies.recipes import ADAPTED, EVEN, PLAIN
from sercomp.studies.recipes.adapting import draw_batch
from sercomp.studies.recipes.variants import emobox_folds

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
# If the classifier has little left to give, the features may. Whisper-large-v3-turbo has 32 layers to Whisper-small's twelve, and w2v-BERT 2.0 is self-supervised, like the
# proposal's encoder. We chose their layers on eight corpora: our six, BanglaSER and the Korean EmotionTTS. A range stands for the mean of its layers.

# %% tags=["remove-input"]
swept = recorded("default-layers").query("target == @MEAN")
show_table(
    swept[["encoder", "layers", "access", "uar", "low", "high"]],
    "Recorded: recommended, leaving each of eight corpora out, with 25 clips of each emotion in each corpus for training too.",
)

# %% [markdown]
# The package's default is the mean of the large Whisper's layers 17 to 20. Below, nothing else changes.

# %% tags=["remove-input"]
larger, larger_paired = recorded("larger-encoder"), recorded("larger-encoder-paired").query("target == @MEAN")
sizes = {"Whisper-small": scores, "Whisper-large-v3-turbo": larger}
by_size = pd.concat(table.query("method == @PLAIN").assign(method=name) for name, table in sizes.items())
show(
    plot_intervals(by_size),
    "Recorded: recommended on each encoder, on the benchmark clips, with 95% intervals.",
    "UAR of the plain recipe with Whisper-small and with Whisper-large-v3-turbo, on each target and on average.",
)
with_larger = row(larger, target=MEAN, method=PLAIN)["uar"]
eight = recorded("larger-encoder-eight").query("method == @PLAIN").set_index("target")["uar"]
say(f"""
    It reaches {percent(with_larger)}, which is {lead(row(larger_paired, method=PLAIN))}. On these features the paper's search is
    {lead(row(larger_paired, method="generalization-ga"))} against keeping them all. With the two further corpora among the sources, the same six targets give
    {percent(eight.drop([MEAN, "bangla", "korean"]).mean())}; BanglaSER itself gets {percent(eight["bangla"])} and EmotionTTS {percent(eight["korean"])}.
    The price is a 1.6 GB download and [a slower encoder](../book/reference/speed.md), so the other chapters keep Whisper-small.
""")

# %% [markdown]
# ## With unlabelled audio: let it teach itself
#
# A new corpus is [shifted](corpus-bias.ipynb), but its emotions still form clusters. Z-scoring removes most of the shift. After that the classifier's predictions are right often
# enough to serve as *pseudo-labels*, and from them it learns what the sources could not teach: which directions separate the emotions *here*, and which only separate these speakers.
#
# ```{admonition} Algorithm: recommended-adapted
# :class: note
# 1. Decline if the target has under 50 clips, or if its class prior looks uneven.
# 2. Z-score each corpus on its own clips. Train the least-squares SVM on the sources, and score the target.
# 3. Mix in a share of the plain recipe's scores, as an *anchor*. Make soft labels, and boost the classes that are rarely predicted.
# 4. Train again, on the sources and the target's pseudo-labels together. Let the intercepts follow the pseudo-labels' shares.
# 5. Score each target clip *as if it had been left out* of step 4, and go back to step 3 for another round.
# ```
#
# How hard to anchor and boost, the other settings, and when to decline are all [chosen inside the sources](safe-adaptation.ipynb), with an eye to the worst case. If you *know* that your
# emotions are about equally common, `self-training` skips the test for label shift and chooses for gain alone.
#
# Step 5 keeps a wrong pseudo-label from confirming itself, and for least squares it is free. If clip $i$ has the
# label $y_i$, the fitted score $s_i$ and the *leverage* $h_i = \omega_i\, x_i^\top G^{-1} x_i$, then its score without itself is
#
# $$
# s_{-i} = \frac{s_i - h_i\, y_i}{1 - h_i} .
# $$

# %%
training, clips = (
    sercomp.load_features(sources, QUICK_ENCODER),
    sercomp.load_features(target, QUICK_ENCODER, benchmark_only=True),
)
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
    "Two scatter plots of the target's clips by their class scores. After adapting, the angry clips form a cluster of their own, and the other colours overlap less.",
)
both = scores[scores["method"].isin([PLAIN, "z-scoring only", ADAPTED, EVEN])]
complete = recorded("every-method").query("scenario == 'leave-one-out' and target == @MEAN").set_index("method")["uar"]
others = both[~both["target"].isin([MEAN, "tess", "urdu"])].groupby("method")["uar"].mean()
show(
    plot_intervals(both),
    f"Recorded, on the benchmark clips, with 95% intervals. Adapting takes the mean from {percent(mean_of(PLAIN))} to {percent(mean_of(ADAPTED))}, which removes "
    f"{100 * (mean_of(ADAPTED) - mean_of(PLAIN)) / (1 - mean_of(PLAIN)):.0f}% of the errors. Assuming an even class prior takes it to {percent(mean_of(EVEN))}.",
    "UAR of the plain recipe, of z-scoring, of the adapted recipe and of self-training on each target and on average.",
)
say(f"""
    Against the plain recipe it is {change(ADAPTED)}. Now take it apart. Z-scoring alone is {change("z-scoring only", ADAPTED)}: it earns most of the gain, but it cannot decline. A single round is
    {change("one round", ADAPTED)}, and dropping the boost {change("guesses not balanced", ADAPTED)}. Leaving each clip's own pseudo-label in is {change("own guess not left out", ADAPTED)}, so step 5 hardly matters
    under these cautious settings. Two parts *cost* points on these even corpora: it would reach {percent(mean_of("no anchor"))} with no anchor, and {percent(mean_of("shares held even"))} with fixed intercepts.
    [The next chapter](safe-adaptation.ipynb) shows what they buy. Caution also lets a rival pass it: on the complete corpora [LMMD](dann.ipynb), which never declines, reaches {percent(complete["lmmd"])}
    against {percent(complete[ADAPTED])}.

    Two of these gains are too good to expect elsewhere. TESS is two voices that hardly vary within an emotion. And in URDU [the speaker gives the label away](corpora.ipynb), so
    clustering voices helps there. On the other four corpora the mean goes from {percent(others[PLAIN])} to {percent(others[ADAPTED])}, or to {percent(others[EVEN])} assuming an even class prior.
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
# No target's label reached any recipe, and their settings come from the sources. But *we* saw the targets' scores. While developing, we compared about 55 variants without
# access on these six corpora, about 75 layers, ranges and penalties of larger encoders, and about 115 variants with access. That is a kind of fitting too. It cannot have flattered
# the first recipe much on Whisper-small, since we kept the one that we started with, at the middle layer. The larger encoder's layers and the steps of the second recipe were picked among those
# variants, so expect somewhat less elsewhere.
#
# ## Exercises
#
# **1.** Break it. Adapt to EmoDB's neutral clips alone, with and without assuming an even class prior, and count the right answers.
#
# ```{admonition} Solution
# :class: dropdown
# `adapt` takes new clips without fitting the sources again. Under the false assumption, many neutral clips are dealt out to the other emotions.
# ```

# %% tags=["hide-cell", "solution"]
batch = sercomp.load_features("emodb", QUICK_ENCODER).where(emotion="neutral")
bold = sercomp.SelfTrainedSVM(assume_even=True).fit(training.X, training.y, training.column("corpus"))
for recipe in (model, bold):
    said = recipe.adapt(batch.X).predict(batch.X)
    print(f"{recipe}: {np.sum(said == 'neutral')} of {len(batch)} called neutral. {recipe.note_}")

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
    hundred unlabelled clips of the new one, let the classifier train on its own pseudo-labels: {percent(mean_of(ADAPTED))}, or {percent(mean_of(EVEN))} if you know that the emotions are equally common. Listening to
    the target was worth more than everything that we did to the sources.
""")
