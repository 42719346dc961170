# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own corpus
#
# **You have a folder of recordings and a spreadsheet. Which answers about them can you trust?**
#
# This chapter is the book's routine, applied to your data: audit the corpus, compare methods on it, train a model,
# and decide when to believe that model. Set `own_corpus` below to your spreadsheet and run it again. Until you do,
# CREMA-D plays your part, and is kept out of everything that we train. It needs no audio, because its features are in
# the pack.
#
# ```{admonition} You will learn
# :class: tip
# - to audit a corpus and compare methods on it;
# - to train a model whose probabilities you can read;
# - to decide when to abstain and when to adapt.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
own_corpus = "cremad"
sources = ["emodb", "ravdess", "tess", "nemo"]
risk = 0.2

# %% tags=["hide-input"]
import logging

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sercomp
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.plots.calibration import plot_reliability, plot_temperatures
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.splits import hold_out_speakers
from sercomp.report.figures import plot_intervals
from sercomp.studies.recipes.calibration import calibration_of, reliability_of, with_temperature

seeds = begin(profile, seeds)
# The table below shows why adapting was declined, so the log need not.
logging.getLogger("sercomp.model").setLevel(logging.ERROR)

# %% [markdown]
# ## Audit it
#
# The spreadsheet, a [manifest](../book/reference/manifests.md), needs three columns:
#
# ```text
# path,speaker,emotion
# calls/0001.wav,ana,angry
# calls/0002.wav,ben,neutral
# ```
#
# Take care over `speaker`. Every split and every interval below rests on it. Then audit before you model: if most
# speakers have one emotion each, or the angry clips are simply the loud ones, a classifier can score well and learn
# nothing about emotion.

# %%
sercomp.audit(own_corpus)

# %% [markdown]
# ## Compare methods, and bring your own
#
# `evaluate` takes any scikit-learn estimator beside the named methods. Here is linear discriminant analysis (LDA).

# %%
mine = sercomp.load_features(own_corpus, QUICK_ENCODER)
my_method = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5))
methods = {"full": "full", "my-lda": my_method}
comparison = sercomp.evaluate(sources, mine, methods, encoder=QUICK_ENCODER, seeds=seeds, measure_gap=False)

# %% tags=["remove-input"]
summary = comparison.summary()
show_table(summary[["method", "access", "uar", "low", "high", "macro_f1"]], f"Live. Trained on {', '.join(sources)}.")
say(f"""
    On {mine.corpora[0]}, the baseline `full` reaches {percent(row(summary, method="full")["uar"])}. Against it, on the
    same clips, LDA is {lead(row(comparison.compare("full"), method="my-lda"))}.
""")

# %% [markdown]
# That was no fair fight: `full` tunes its penalty, and our shrinkage was a guess. Resist trying other values until
# the table looks good, for then your corpus has become training data. Tune inside `fit` instead. A method asks for what
# it needs by naming it there. `corpus` and `speaker` bring a label for each source clip, and `X_target` brings your
# clips without their labels, if the class declares `access = "unlabelled"`. The [protocol](protocol.ipynb) hands over nothing
# else.
#
# ## Train a model
#
# `train` fits a method once and keeps it, with all that is needed to make its features again. With audio at hand, the
# next step is `sercomp.predict("calls/", model)`, or on the [command line](../book/reference/models.md):
#
# ```bash
# sercomp train --sources emodb,ravdess,tess,nemo --encoder openai/whisper-small --out my-model
# sercomp predict --model my-model calls/ --out emotions.csv
# ```
#
# Long recordings come out as timed segments, and silence gets no emotion. Without `--model` you get a model of the
# whole pack. That one has seen CREMA-D, so we train our own, and ask it about features that we already have.

# %%
model = sercomp.train(sources, encoder=QUICK_ENCODER)
answers = model.answer(mine)
answers.drop(columns="note").assign(labelled=mine.y).head(4).round(2)

# %% [markdown]
# ## What a probability is worth
#
# The classifier gives each emotion $c$ a score $s_c$. A softmax with a *temperature* $T$ turns scores into
# probabilities:
#
# $$
# p_c = \frac{\exp(s_c / T)}{\sum_k \exp(s_k / T)} .
# $$
#
# No $T$ changes which emotion wins; it only sets how sure the model sounds. The model is *calibrated* when, of the
# answers given with confidence 0.8, eight in ten are right. The usual way is to fit $T$ on held-out speakers. But they
# were recorded in the studios that the model knows.

# %% tags=["remove-input"]
show(
    plot_temperatures(),
    "Live, on made-up points. A new corpus lies elsewhere, so more of it falls on the wrong side of the same boundary. "
    "The band of doubt that suits the source is too narrow for it.",
    "Two scatter plots of two emotions with one vertical boundary. The shaded band where confidence is under 0.9 is "
    "narrow for the source corpus and wide for the shifted new corpus.",
)

# %% [markdown]
# ```{admonition} Algorithm: calibration on unseen corpora
# :class: note
# 1. For each source corpus, refit the whole method on the other sources, and score that corpus.
# 2. Divide each refit's scores by their spread on its own training clips, so that all share one unit.
# 3. Find the $T$ with the least log loss on these scores, with corpora and emotions weighted equally.
# 4. Fit on all the sources, and use that $T$ in the same unit.
# ```
#
# To check the result, sort the answers into ten bins by confidence. If bin $b$ holds the share $w_b$ of them, the
# *expected calibration error* is $\mathrm{ECE} = \sum_b w_b \,\lvert \text{accuracy}_b - \text{confidence}_b \rvert$.

# %% tags=["remove-input"]
raw = with_temperature(model, 1.0).answer(mine)
before, after = calibration_of(raw, mine), calibration_of(answers, mine)
show(
    plot_reliability({"T = 1": reliability_of(raw, mine), "calibrated": reliability_of(answers, mine)}),
    f"Live, on {mine.corpora[0]}, with access none. Calibration takes the ECE from {points(before['ece'])} to "
    f"{points(after['ece'])}. A dot's area is its share of the clips.",
    "Accuracy against confidence before and after calibration, with the diagonal of perfect calibration.",
)
errors = recorded("calibration").query("access == 'none'")
ece = errors.pivot(index="target", columns="calibration", values="ece")
axes = plot_intervals(errors.drop(columns="access"), value="ece", hue="calibration")
axes.set(ylabel="ECE (points; lower is better)", ylim=(0, None))
show(
    axes,
    f"Recorded, leaving one corpus out, with access none. Left-out corpora give a lower ECE than held-out speakers on "
    f"{(ece['left-out corpora'] < ece['held-out speakers']).drop(MEAN).sum()} of the 6 targets. Lines are 95% "
    "intervals over speakers; TESS and the mean have none.",
    "Calibration error on each of six corpora and on average, for three ways of setting the temperature.",
)
emodb, urdu = (row(errors, target=name, calibration="left-out corpora") for name in ("emodb", "urdu"))
say(f"""
    Over six unseen corpora, the mean ECE is {points(ece.loc[MEAN, "uncalibrated"])} at $T = 1$,
    {points(ece.loc[MEAN, "held-out speakers"])} with held-out speakers and {points(ece.loc[MEAN, "left-out corpora"])} with
    left-out corpora. But one temperature can only suit a corpus of ordinary difficulty. On EmoDB, the easiest, the model is
    too modest: its mean confidence is {percent(emodb["confidence"])} and its UAR {percent(emodb["uar"])}. On URDU, the one
    spontaneous corpus, it is too bold, at {percent(urdu["confidence"])} against {percent(urdu["uar"])}. There calibration
    is no gain: the ECE is {points(urdu["ece"])} with it and {points(ece.loc["urdu", "uncalibrated"])} without.
""")

# %% [markdown]
# ## A guarantee needs your labels
#
# You can always drop unsure answers with `min_confidence`, but nothing says how many errors remain. A bound needs
# labelled clips of your own. `with_guarantee` sets a threshold on them by the [reject option](reject-option.ipynb)'s
# guaranteed-risk search. We give it half of the speakers, and check on the other half.

# %%
half = hold_out_speakers(mine.y, mine.column("person"), np.zeros(len(mine)), 0.5, np.random.default_rng(0))
labelled, new = mine.take(half), mine.take(~half)
careful = model.with_guarantee(labelled, risk)
said = careful.answer(new)["emotion"]

# %% tags=["remove-input"]
wrong = (said != new.y)[said.notna()]
check = f"Of the other speakers' clips it answers {percent(said.notna().mean())}, and {percent(wrong.mean())} of those wrongly."
say(f"""
    > {careful.guarantee}

    {check if len(wrong) else ""} Without abstaining, {percent((model.answer(new)["emotion"] != new.y).mean())} of the
    answers for the other speakers are wrong.
""")

# %% [markdown]
# ## Let it listen first
#
# With `adapt=True`, or `--adapt`, the model first trains itself on your clips, without their labels, by the recipe of [What works](what-works.ipynb). That
# works best when the emotions are equally common, so it [tests for label shift](safe-adaptation.ipynb), and declines when it finds some. Everyday speech is mostly neutral, and the test
# can be fooled, so adapting is off unless you ask.

# %%
batches = {
    "a fair sample": mine.take(np.random.default_rng(0).permutation(len(mine))[:2000]),
    "only neutral": mine.where(emotion="neutral"),
}
adapted = {name: model.answer(clips, adapt=True) for name, clips in batches.items()}

# %% tags=["remove-input"]
outcome = {
    name: {
        "clips": len(clips),
        "right, as it is": percent(np.mean(model.answer(clips)["emotion"] == clips.y)),
        "right, with adapt": percent(np.mean(adapted[name]["emotion"] == clips.y)),
        "note": adapted[name]["note"][0].partition(",")[0],
    }
    for name, clips in batches.items()
}
show_table(
    pd.DataFrame(outcome).T.rename_axis("batch"), f"Live, on {mine.corpora[0]}. Adapting has the access unlabelled."
)

# %% [markdown]
# ## Limits
#
# Our stand-in is acted, balanced and clean, and your corpus may be none of these. The probabilities assume that the four
# emotions are equally common and that there is no fifth. The guarantee treats clips as independent draws, although
# clips of one speaker resemble each other, and it lapses when the microphone or the class prior changes.
#
# ## Exercises
#
# **1.** How much of the corpus can the model answer as you allow less and less risk?
#
# ```{admonition} Solution
# :class: dropdown
# Call `with_guarantee` for each risk, as in the cell below. Coverage falls, and at some point drops to nothing: the
# few clips that remain cannot prove so low an error rate, even if all of them are right.
# ```

# %% tags=["hide-cell", "solution"]
pd.Series(
    {r: model.with_guarantee(labelled, r).guarantee.coverage for r in (0.4, 0.3, 0.2, 0.1, 0.02)}, name="coverage"
)

# %% [markdown]
# **2.** You know that 80% of your clips are neutral. How should you correct the probabilities?
#
# ```{admonition} Solution
# :class: dropdown
# They were fitted with equal priors, so by Bayes' rule multiply each $p_c$ by the true share $\pi_c$ and divide by the
# new sum. Neutral then gains a factor of $0.8 / (0.2 / 3) = 12$ on each other emotion. Accuracy should rise. UAR, which
# counts the emotions equally, should fall.
# ```
#
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Trust what you measured on your own labels: the audit, the comparison with its intervals, and a guarantee for clips
    like the labelled ones. Without labels, take the probabilities as a guide. On corpora that they had never met they
    were off by {points(ece.loc[MEAN, "left-out corpora"])} on average, and by {points(urdu["ece"])} on spontaneous speech.
""")
