# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Augmentation and fine-tuning
#
# **Does training the encoder on several corpora give features that carry over to a new one?**
#
# So far the encoder has been frozen: it learnt to transcribe, and we took whatever it happened to keep about emotion.
# The first stage of {cite:t}`chaugule2025` changes that. It trains the encoder's own weights on several source
# corpora at once, with noise, reverberation and SpecAugment, in the hope that an encoder which has heard many studios
# stops caring about any. The risk is the mirror image. Millions of free weights can learn our studios better than any
# linear classifier could.
#
# ```{admonition} You will learn
# :class: tip
# - to augment speech with rooms, noise and masks;
# - to split speakers so that a tuned encoder cannot leak;
# - to judge what a short fine-tuning run buys.
# ```

# %% tags=["parameters"]
profile = "quick"
encoder_name = "openai/whisper-tiny"
steps = 8

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from sercomp.audio.augment import add_noise, generated_noise, generated_room, reverberate, spec_augment
from sercomp.book.demo import practice_clips, tune_briefly
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table, signed
from sercomp.book.plots.curves import plot_stopping_losses
from sercomp.book.plots.training import plot_movement, plot_spectrograms
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import EncoderChoice
from sercomp.features.registry import open_encoder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.report.figures import plot_intervals
from sercomp.studies.method.fine_tuning import BRIEF, CROP_SECONDS, LONGER, SCORED_CLIPS

_ = begin(profile)

# %% [markdown]
# ## Studios that never existed
#
# A corpus has one room, one microphone and one noise floor, so nothing in it tells the encoder that these do not
# matter. Augmentation says so by example: the same clip, with the same label, in a different studio each time it is
# drawn. A room is a convolution with its impulse response $h$, and a noise $n$ is scaled to a chosen signal-to-noise
# ratio (SNR) in decibels:
#
# $$
# \tilde x = h * x + g\,n, \qquad g = \frac{\lVert h * x \rVert}{\lVert n \rVert}\, 10^{-\mathrm{SNR}/20} .
# $$
#
# SpecAugment then blanks two bands of frequency and two spans of time, so that no single cue can be relied on. It is
# usually applied to a spectrogram, but HuBERT never sees one. A blank band is a band-stop filter and a blank span is a
# gap, so we apply both to the waveform, and every encoder gets the same treatment.

# %%
clips, speech = practice_clips()
voice, rng = speech[0], np.random.default_rng(3)
versions = {
    "as it is": voice,
    "in a room": reverberate(voice, generated_room(rng, decay_seconds=0.6)),
    "in noise at 10 dB": add_noise(voice, generated_noise(len(voice), rng), 10, rng),
    "with SpecAugment": spec_augment(voice, rng),
}

# %% tags=["remove-input"]
is_synthetic = clips["corpus"].iloc[0] == "synthetic"
show(
    plot_spectrograms(versions),
    f"Live, on {'a synthetic voice, since no audio is on disk' if is_synthetic else 'a clip of EmoDB'}. A room smears "
    "the syllables in time, noise fills the gaps between them, and SpecAugment cuts stripes out.",
    "Four spectrograms of one signal: unchanged, reverberated, with added noise, and with blank stripes.",
)

# %% [markdown]
# Augmentation is a claim that some change leaves the label alone, so choose with care. We shift neither pitch nor
# speed, because a faster, higher voice *is* a more excited one.
#
# ## Training the encoder
#
# Let $z_\theta(x)$ be the pooled output of the layer that we use, with $\theta$ all the weights up to it. A linear
# head $H$ turns it into class probabilities, and both descend the cross-entropy on augmented clips:
#
# $$
# \min_{\theta,\,H}\; -\sum_i \omega_i \log \operatorname{softmax}\bigl(H z_\theta(\tilde x_i)\bigr)_{y_i} .
# $$
#
# The weights $\omega_i$ are those of the [baseline](all-features.ipynb): equal for each corpus, and for each emotion within
# it. Here they are met by drawing the batches in those proportions.
#
# ```{admonition} Algorithm: fine-tuning on several corpora
# :class: note
# 1. Split each source's speakers three ways: *training*, *stopping* and *reserved*.
# 2. Draw a balanced batch from the training speakers. Crop each clip, and give it a room, noise and masks, each with
#    probability one half.
# 3. Pool each clip's features, z-score them over the batch, and take one gradient step on $\theta$ and $H$.
# 4. Every so often, measure the loss on the stopping speakers. Stop when it no longer falls, and go back to the best weights.
# 5. Throw the head away. Extract features with the new $\theta$, and train the usual SVM on them.
# ```
#
# Step 1 is the one most easily forgotten. An encoder does too well on speakers who trained it, and a little too well on
# those who chose its stopping point. If they later served to validate a search, or to measure the generalization gap,
# both would be fooled. So the saved encoder carries a list of everyone it heard. The [protocol](protocol.ipynb) then tests
# and validates on reserved speakers only, and refuses a target that had any part in the training.
#
# Here are a few real steps. They take seconds because each clip is run without Whisper's
# [thirty seconds of padding](features.ipynb). The stored keys and values that stand in for the padding depend on the weights,
# so they are computed again after every step.

# %%
encoder = open_encoder(EncoderChoice(encoder_name))
moved = tune_briefly(
    encoder, clips, speech, TrainingPlan(steps=steps, batch_size=8, learning_rate=BRIEF.plan.learning_rate)
)

# %% tags=["remove-input"]
data = "synthetic buzzes labelled low or high by their pitch" if is_synthetic else "clips of EmoDB"
show(
    plot_movement(moved),
    f"Live. After {steps} steps on {len(clips)} {data}, {(moved['moved'] > 0).sum()} of the encoder's {len(moved)} "
    f"weight matrices have moved, by up to {percent(moved['moved'].max())} of their size. This shows that the encoder "
    "is being trained. It is not a score.",
    "A bar for each weight matrix of the encoder, showing its relative change.",
)

# %% [markdown]
# ## The recorded runs
#
# A full run needs audio, and then two commands:
#
# ```bash
# sercomp finetune --sources ravdess,cremad,tess --encoder openai/whisper-tiny --out tuned
# sercomp evaluate --sources ravdess,cremad,tess --targets emodb,nemo --encoder tuned --out results
# ```

# %% tags=["remove-input"]
history, scores, paired = (recorded(f"fine-tuning{part}") for part in ("-history", "", "-paired"))
scenarios = list(scores["scenario"].unique())
n_sets, n_encoders = history["targets"].nunique(), len(history.groupby(["targets", "method"]))
say(f"""
    A tuned encoder belongs to one set of sources. The recorded scenarios ({", ".join(scenarios)}) have {n_sets} such sets,
    and we trained on each three times: plainly (`fine-tuned`), with augmentation from recorded noises and rooms
    (`augmented`), and with augmentation and a [DANN adversary](dann.ipynb) that also hears the unlabelled targets
    (`augmented-dann`). To fit {n_encoders} encoders onto two processor cores, everything is small: Whisper-tiny cut to its
    second layer, {BRIEF.plan.steps} steps of {BRIEF.plan.batch_size} crops of {CROP_SECONDS:g} s from the benchmark clips, and **one
    fine-tuning seed**. The learning rate, {BRIEF.plan.learning_rate:g}, was fixed beforehand. The SVM is trained and tested on
    the complete corpora.
""")
checks = history.dropna(subset="stopping_loss").reset_index(drop=True)
kept = checks.loc[checks.groupby(["targets", "method"])["stopping_loss"].idxmin(), "step"]
show(
    plot_stopping_losses(history),
    f"Recorded. The loss on the stopping speakers; guessing gives {np.log(4):.2f}. In {(kept == BRIEF.plan.steps).sum()} of the "
    f"{n_encoders} runs it was lowest at the last step. Only augmented-dann has access to the targets (unlabelled).",
    "A panel for each set of sources, with the stopping loss of the three variants against the step.",
)
means, leads = (table[table["target"] == MEAN] for table in (scores, paired))
show(
    plot_intervals(leads, value="difference", x="scenario"),
    f"Recorded. Of these {len(leads)} paired leads over the frozen encoder, {(leads['low'] > 0).sum()} came out clearly above "
    f"zero and {(leads['high'] < 0).sum()} clearly below. Lines are 95% intervals over speakers. frozen-zscore only "
    "z-scores the frozen features in each corpus.",
    "The difference in UAR between each variant and the frozen encoder, in each scenario.",
)


def by_scenario(table, method):
    return "; ".join(
        f"{lead(row(table, scenario=name, target=MEAN, method=method))} in the {name} scenario" for name in scenarios
    )


home, away = (means.groupby("method")[column].mean() for column in ("intra_uar", "uar"))
say(f"""
    Against the frozen encoder, the paper's recipe, `augmented`, is {by_scenario(paired, "augmented")}. Averaged over the
    scenarios, it takes the UAR on reserved *source* speakers from {percent(home["frozen"])} to
    {percent(home["augmented"])}, and the UAR on the targets from {percent(away["frozen"])} to {percent(away["augmented"])}.
    Without augmentation the targets get {percent(away["fine-tuned"])}. With DANN they get
    {percent(away["augmented-dann"])}, and its fair rival, z-scoring the frozen features, gives {percent(away["frozen-zscore"])}.
""")

# %% [markdown]
# ## The paper's own comparison
#
# We can now fill in the table that the paper proposes and leaves as estimates. Its four rows all start from the
# encoder that was fine-tuned with augmentation: its [search](search.ipynb) (`generalization-ga`), all features (`full`),
# [standard selection](standard-selection.ipynb) (`standard-ga`), and DANN on the extractor. We add our usual control, a random
# subset as large as the one that the search chose.

# %% tags=["remove-input"]
selection, selection_paired = recorded("fine-tuning-selection"), recorded("fine-tuning-selection-paired")
order = ["generalization-ga", "full", "standard-ga", "augmented-dann", "random-subset"]
four = pd.DataFrame(
    [row(selection, scenario=name, target=MEAN, method=method) for name in scenarios for method in order]
)
show_table(
    four[["scenario", "method", "access", "uar", "low", "high", "macro_f1", "gap", "n_features"]],
    f"Recorded. Means over each scenario's targets, with {four['seeds'].max()} seeds of the searches on one fine-tuned encoder.",
)
proposed = selection_paired.query("target == @MEAN and method == 'generalization-ga'")
say(f"Against all features, the paper's search is {by_scenario(selection_paired, 'generalization-ga')}.")

# %% [markdown]
# ## Two longer runs
#
# Those runs are too rough to settle the question. The loss on the stopping speakers was mostly still falling at the end, and the tuned
# encoders do worse than the frozen one even on reserved *source* speakers. That is a fault that we can see without any target. So we gave
# one transfer two fairer tries. The first has a larger encoder, more steps and a quarter of the learning rate.

# %% tags=["remove-input"]
longer, longer_paired = recorded("fine-tuning-longer"), recorded("fine-tuning-longer-paired").query("target == @MEAN")
show(
    plot_intervals(longer[longer["method"].isin(["frozen", "fine-tuned", "augmented"])]),
    f"Recorded. Whisper-base, after {LONGER.plan.steps} steps on the English corpora with one seed, scored on at most {SCORED_CLIPS} clips of each emotion; 95% intervals. What one target gains, another loses.",
    "UAR of the frozen, fine-tuned and augmented encoders on EmoDB, nEMO and URDU. The three means are level.",
)
at_home = longer[longer["target"] == MEAN].set_index("method")["intra_uar"]


def longer_lead(method, baseline="frozen"):
    return lead(row(longer_paired, method=method, baseline=baseline))


say(f"""
    Now the encoder does learn: on reserved source speakers, plain fine-tuning takes the UAR from {percent(at_home["frozen"])} to
    {percent(at_home["fine-tuned"])}. But on the targets it is {longer_lead("fine-tuned")}, and with augmentation {longer_lead("augmented")}.
    On the augmented features the paper's search is {longer_lead("generalization-ga", "augmented")} against all features.
""")
default = recorded("fine-tuning-default").query("target == @MEAN").set_index("method")
default_paired = recorded("fine-tuning-default-paired").query("target == @MEAN")
say(f"""
    The second is `sercomp finetune` with its default plan: the book's own Whisper-small, on the complete English corpora. Early stopping kept step
    {default["kept_step"].iloc[0]}. On reserved source speakers the UAR went from {percent(default.loc["frozen", "intra_uar"])} to {percent(default.loc["augmented", "intra_uar"])}, and
    on the targets it is {lead(row(default_paired, method="augmented", baseline="frozen"))}. There the search is
    {lead(row(default_paired, method="generalization-ga", baseline="augmented"))} against all features. A good frozen layer is hard to improve on in a few hundred steps.
""")

# %% [markdown]
# ## Limits
#
# The intervals cover the choice of speakers, but not the luck of fine-tuning, which one seed cannot measure. Read a
# difference of a few points as a hint. The paper has HuBERT in mind, with many more layers and far more training; our
# runs show what a short schedule does to a small encoder, and cannot rule out that a long one does better. Nor are the
# targets noisy by design, so these scores are no test of robustness to noise, the thing that augmentation most
# directly trains. Last, the SVM picks its penalty by leaving out source corpora that a tuned encoder has already
# heard, which makes that validation easier than the real task.
#
# ## Exercises
#
# **1.** A colleague fine-tunes on all six corpora once, "to save time", and then runs leave-one-corpus-out with the
# SVM alone. The SVM never sees the target. What is wrong?
#
# ```{admonition} Solution
# :class: dropdown
# The encoder has seen the target's labels, and can write them into the features, where any classifier will find them.
# The result is a training score. A model is everything that was fitted, not only its last stage. `evaluate` refuses
# this experiment, because the encoder's folder lists the recordings that trained it.
# ```
#
# **2.** Check the formula for $g$. Add noise to the example at several SNRs, and measure the ratio that you really got. Then suppose that only the
# smallest source were augmented, to make up for its size. What might the encoder learn?
#
# ```{admonition} Solution
# :class: dropdown
# The cell below subtracts the voice again and compares the powers. The encoder would learn that noise and echo mean "this corpus". It can then keep a
# separate rule for that corpus, and apply the rule to any noisy target. Augmentation removes a cue only when it is independent of both corpus and label.
# ```

# %% tags=["hide-cell", "solution"]
for snr in (20, 10, 0):
    added = add_noise(voice, generated_noise(len(voice), rng), snr, rng) - voice
    print(f"asked for {snr} dB, got {20 * np.log10(np.linalg.norm(voice) / np.linalg.norm(added)):z.1f}")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
tuned = leads[leads["method"] == "augmented"]
say(f"""
    Not at this scale. In the short runs, fine-tuning with augmentation clearly beat the frozen encoder in {(tuned["low"] > 0).sum()} of
    {len(scenarios)} scenarios and clearly lost in {(tuned["high"] < 0).sum()}. A gentler run gained {points(at_home["fine-tuned"] - at_home["frozen"])} on the sources'
    own speakers, and was {longer_lead("fine-tuned")} on the targets: it learnt our studios. The default plan on Whisper-small gained nothing. On the tuned features the paper's search clearly beat
    using all of them in {(proposed["low"] > 0).sum()} scenarios. Where unlabelled target audio is to be had, z-scoring the frozen features moved the UAR by
    {signed(away["frozen-zscore"] - away["frozen"])} points with no training at all. All of this rests on one run for each encoder.
""")
