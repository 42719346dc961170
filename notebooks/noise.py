# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Noise and rooms
#
# **What is left of the score outside the studio, and what protects it?**
#
# Five of our corpora were recorded close to a good microphone in a quiet room. Real speech comes with rain on the window, the echo of a kitchen, or through a
# telephone. Each of these makes a new corpus out of an old one, with the same speakers, words and labels. That gives us something rare in this book: a shift of
# which we know the single cause.
#
# ```{admonition} You will learn
# :class: tip
# - to test robustness on sounds that training never met;
# - to tell damage that moves the features from damage that destroys them;
# - to choose between augmenting and adapting.
# ```

# %% tags=["parameters"]
profile = "quick"
snr_db = 10

# %% tags=["hide-input"]
import numpy as np

from sercomp.audio.augment import add_noise, generated_noise, generated_room, reverberate, telephone
from sercomp.book.examples import example_voice
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.plots.training import plot_spectrograms
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.report.figures import plot_intervals
from sercomp.studies.verdict.degraded import AUGMENTED_CLIPS
from sercomp.studies.verdict.noise import TESTED_CLIPS

_ = begin(profile)

# %% [markdown]
# ## Three kinds of damage
#
# *Noise* is added. Its level is given as a signal-to-noise ratio,
#
# $$
# \mathrm{SNR} = 10 \log_{10} \frac{\text{mean power of the speech}}{\text{mean power of the noise}} \ \text{dB},
# $$
#
# so at 20 dB the noise has a hundredth of the speech's power, and at 0 dB the two are equally loud. A *room* replaces each sound by a train of fading echoes. A
# *telephone* keeps only the band from 300 to 3,400 Hz, which drops the fundamental of most voices at one end and the hiss of consonants at the other.

# %%
voice, rng = example_voice(), np.random.default_rng(0)
versions = {
    "clean": voice.speech,
    f"noise at {snr_db} dB": add_noise(voice.speech, generated_noise(len(voice.speech), rng), snr_db, rng),
    "room": reverberate(voice.speech, generated_room(rng, decay_seconds=0.7)),
    "telephone": telephone(voice.speech),
}

# %% tags=["remove-input"]
show(
    plot_spectrograms(versions),
    f"Live, on {voice.description}. Noise buries the faint parts, a room smears the loud ones, and the telephone cuts both ends off.",
    "Four spectrograms of one voice: clean, in noise, in a room, and limited to the telephone band.",
)

# %% [markdown]
# ## A fair test
#
# It is easy to look robust by testing on the noises that one trained with. The model then need only learn those few recordings. So the sounds are split as speakers
# are. The recorded run trains with chainsaws, fire and helicopters, and with two rooms. It tests with rain, waves and a third room. Nothing trains on a telephone.
#
# ```{admonition} Algorithm: the robustness test
# :class: note
# 1. Leave one corpus out, and train each method on the others.
# 2. Take a fixed sample of the target's clips, and damage each in every way.
# 3. Encode each version, and score the same trained models on it.
# 4. Compare the methods in pairs, within each condition.
# ```
#
# Two cures compete with the plain SVM, which is called `recommended` here, and with the paper's selection. The first, `recommended-adapted`, [listens to the damaged
# clips](what-works.ipynb) without their labels. The second, `recommended-augmented`, trains on each source clip twice: as it is, and moved as noise, a room and
# SpecAugment move a clip. It hears nothing of the target, but it needs the sources' audio.

# %% tags=["remove-input"]
scores, paired = (recorded(name).query("target == @MEAN") for name in ("noise", "noise-paired"))
PLAIN, AUGMENTED, ADAPTED = (f"recommended{kind}" for kind in ("", "-augmented", "-adapted"))


def uar(condition, method=PLAIN):
    return row(scores, condition=condition, method=method)["uar"]


def gain(condition, method):
    return lead(row(paired, condition=condition, method=method))


say(f"""
    To keep that affordable, we measure those moves on {AUGMENTED_CLIPS} clips of each emotion in each source, and add a random one to every clip. The test uses
    {TESTED_CLIPS} clips of each emotion in each target, so compare its scores with one another, not with other chapters.
""")
show(
    plot_intervals(scores[scores["method"].isin([PLAIN, AUGMENTED, ADAPTED, "generalization-ga"])], x="condition"),
    "Recorded, averaged over six targets and five seeds, with 95% intervals. Moderate noise costs little; loud noise, a room and the telephone cost much.",
    "UAR of four methods on clean speech, at three noise levels, in a room and through a telephone.",
)
selection = paired[paired["method"] == "generalization-ga"]
say(f"""
    The plain SVM scores {percent(uar("clean"))} on clean speech and {percent(uar("10 dB"))} at 10 dB, so Whisper, which learnt from noisy recordings, gives some
    robustness for free. At 0 dB it falls to {percent(uar("0 dB"))}. The room, which leaves speech easy to understand, takes it to {percent(uar("room"))}, and the
    telephone to {percent(uar("telephone"))}. The paper's selection is clearly ahead of it in {(selection["low"] > 0).sum()} of the {len(selection)} conditions.
""")

# %% [markdown]
# ## Which cure for which damage?

# %% tags=["remove-input"]
show(
    plot_intervals(paired[paired["method"].isin([AUGMENTED, ADAPTED])], "difference", x="condition"),
    "Recorded, with paired 95% intervals. Augmenting helps with the kinds of damage that it trained on. Adapting helps with every kind, also the one that augmenting left out.",
    "The lead of the augmented and the adapted recipe over the plain one, in each condition.",
)
say(f"""
    Augmenting is {gain("0 dB", AUGMENTED)} at 0 dB and {gain("room", AUGMENTED)} in the room, although it never met those sounds. On the telephone, a kind of damage that it
    did not train on, it is {gain("telephone", AUGMENTED)}, and on clean speech {gain("clean", AUGMENTED)}.

    Adapting is {gain("telephone", ADAPTED)} on the telephone, {gain("room", ADAPTED)} in the room, and {gain("0 dB", ADAPTED)} at 0 dB.
""")

# %% [markdown]
# One telephone or one room moves every clip in about the same direction, and a shift is what adapting removes. But it needs a batch of the damaged
# clips, and it declines when damage bunches the scores up as if some emotions were missing. Augmentation works in another way. Training on a copy $x + \delta$ of each clip adds about
# $(w^\top \delta)^2$ to the squared error, which is a penalty on exactly those weights that the damage would upset. The ordinary penalty, $\lambda \lVert w \rVert^2$, is the
# special case in which $\delta$ is equally likely to point anywhere.
#
# ## The default model
#
# `sercomp train` applies the first cure by default, to the [larger encoder](what-works.ipynb). Up to 100 clips of each emotion in each source get a copy in a room, in noise, by
# telephone or through a codec, and the copies weigh as much as the clean clips. Its noises and rooms are generated, so every recorded one is new to it.

# %% tags=["remove-input"]
shipped, shipped_paired = (
    recorded(name).query("target == @MEAN") for name in ("default-model", "default-model-paired")
)
shipped[["method", "condition"]] = shipped["method"].str.split(", ", expand=True)
show(
    plot_intervals(shipped, x="condition"),
    "Recorded, on Whisper-large-v3-turbo, leaving each of eight corpora out, with 95% intervals. The robust recipe also trains on degraded copies.",
    "UAR with and without degraded copies on clean speech, at 0 dB, in a room and through a telephone.",
)


def robust(condition, baseline):
    return lead(row(shipped_paired, method=f"recommended-robust, {condition}", baseline=baseline))


at_home = "recommended-robust, clean"
say(f"""
    Against training on clean clips alone, the copies are {robust("0 dB", "recommended, 0 dB")} at 0 dB, and {robust("clean", "recommended, clean")} on clean speech.
    Against its own score on clean speech, the model is {robust("0 dB", at_home)} at 0 dB, {robust("room", at_home)} in a room, and {robust("telephone", at_home)} by telephone.
""")
confidence = recorded("default-model-calibration").groupby("condition", sort=False)[["confidence", "uar", "ece"]].mean()
show_table(
    confidence,
    "Recorded: the robust recipe's mean confidence, its UAR and its calibration error, averaged over the eight targets.",
)

# %% [markdown]
# ## Limits
#
# The first study has one test room and two kinds of test noise, and the default model's has three and five, so the intervals say nothing of other rooms and noises. We damaged the speech after the voice detector
# had cut it; in real noise the detector makes errors of its own. The test's telephone has no codec. And people in noise speak louder and higher, which no added noise imitates,
# and which may well sound like anger. `recommended-augmented` runs in this study only; it is not among the methods of `sercomp evaluate`.
#
# ## Exercises
#
# **1.** The mean hides the targets. Which corpus loses most in the room, and which least?
#
# ```{admonition} Solution
# :class: dropdown
# The recorded table has a row for each target. Each has few clips, so trust only large differences. A corpus that starts high has more to lose.
# ```

# %% tags=["hide-cell", "solution"]
by_target = recorded("noise").query("method == @PLAIN").pivot(index="target", columns="condition", values="uar")
(100 * (by_target["room"] - by_target["clean"])).drop(MEAN).round(1).sort_values()

# %% [markdown]
# **2.** Check the claim that noisy copies act as a penalty. Fit least squares with no penalty on many copies with white noise of variance $\lambda$, and compare with ridge
# regression on the clean data.
#
# ```{admonition} Solution
# :class: dropdown
# The noise adds $\lambda I$ to the features' covariance and, on average, nothing to their covariance with the labels. So the two solutions agree.
# ```

# %% tags=["hide-cell", "solution"]
X, penalty = rng.normal(size=(200, 3)), 0.5
y = X @ [2, -1, 0]
copies = np.tile(X, (500, 1)) + rng.normal(0, penalty**0.5, (500 * len(X), 3))
print("copies", np.linalg.lstsq(copies, np.tile(y, 500))[0].round(2))
print("ridge ", np.linalg.solve(X.T @ X / len(X) + penalty * np.eye(3), X.T @ y / len(X)).round(2))

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    An ordinary room costs {points(uar("clean") - uar("room"))} and a telephone {points(uar("clean") - uar("telephone"))}, far more than any selection gains. If the new
    setting may be loud or echoing, train on augmented copies. If you can hear it beforehand, adapt to it: that also helps with damage that you did not foresee.
""")
