# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From audio to features
#
# **Which numbers should stand for a clip, if they are to carry its emotion to another corpus?**
#
# A classifier needs a vector of fixed length. A recording is a list of samples whose length, level and rate depend on who made
# it. This chapter goes from one to the other in three steps: clean the audio, run a pretrained encoder, and average over time. One
# choice on the way, the encoder's layer, matters more than any selection method in this book.
#
# ```{admonition} You will learn
# :class: tip
# - to turn a recording into one vector with a pretrained encoder;
# - to explain why silence and gain are removed first;
# - to choose a layer without looking at the target.
# ```

# %% tags=["parameters"]
profile = "quick"
encoder = "openai/whisper-tiny"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

import sercomp
from sercomp.audio.decode import SAMPLE_RATE
from sercomp.book.examples import example_voice
from sercomp.book.page import begin, percent, points, row, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.features.registry import open_encoder
from sercomp.report.figures import plot_curves
from sercomp.report.theme import BLUE, GREY

_ = begin(profile)

# %% [markdown]
# ## Remove what only the studio decides
#
# RAVDESS wraps each sentence in long silences, and TESS has almost none. One engineer sets the gain high and another low. An encoder
# notices both, and would hand the classifier a perfect clue to the corpus. So every recording takes the same path.
#
# ```{admonition} Algorithm: the audio path
# :class: note
# 1. Decode, mix to one channel, and resample to 16 kHz.
# 2. Cut from both ends whatever is 40 dB below the loudest moment.
# 3. Find the speech with the Silero voice activity detector. Keep it, loud sound that adjoins it, and a margin of 0.2 s.
# 4. Scale what is left to a fixed level.
# ```
#
# Step 3 hides a trap. The detector misses some screams. Left alone, it would cut the loudest part out
# of angry and fearful clips, and so edit the audio according to its label. We therefore also play it each clip slowed down, which
# lowers the pitch to where it listens. Step 4 has a price too. Angry speech really is louder, and we throw that away, because in a
# recording loudness cannot be told from gain. The *effort* of shouting stays audible in the spectrum.

# %%
voice = example_voice()
whisper = open_encoder(sercomp.EncoderChoice(encoder))

# %% tags=["remove-input"]
figure = Figure(figsize=(7.5, 5))
raw, clean, spectrum = figure.subplots(3, 1, height_ratios=[1, 1, 1.6])
for ax, samples, title, colour in (
    (raw, voice.recording, "As recorded", GREY),
    (clean, voice.speech, "Speech only, at a fixed level", BLUE),
):
    ax.plot(np.arange(len(samples)) / SAMPLE_RATE, samples, color=colour, linewidth=0.4)
    ax.set(title=title, ylabel="Amplitude", xlim=(0, len(samples) / SAMPLE_RATE))
seconds = len(voice.speech) / SAMPLE_RATE
log_mel = whisper.network.log_mel(torch.tensor(voice.speech, device=whisper.device), int(50 * seconds) + 1).cpu()
spectrum.imshow(log_mel, origin="lower", aspect="auto", cmap="mako", extent=(0, seconds, 0, len(log_mel)))
spectrum.set(title="The log-Mel spectrogram that Whisper reads", xlabel="Time (s)", ylabel="Mel band")
spectrum.grid(False)
show(
    figure,
    f"Live, on {voice.description}. The silence goes and the level is set before the encoder hears anything.",
    "A waveform with silence around it, the same waveform trimmed and rescaled, and its spectrogram.",
)

# %% [markdown]
# ## Borrow an encoder
#
# A few thousand acted clips are too few to learn what speech is. So we borrow a network that has learnt it elsewhere. The paper
# {cite:p}`chaugule2025` names HuBERT, and also log-Mel input, which HuBERT does not take. The package supports both families. The book
# uses the encoder of Whisper-small, a speech recogniser that reads log-Mel spectrograms.
#
# The encoder is a stack of twelve transformer layers. Each gives a vector $h_t$ of 768 numbers for every 20 ms of audio. We normalise
# each of these vectors across its entries, so that a few frames with huge values cannot dominate, and average over the $T$ frames:
#
# $$
# x = \frac{1}{T} \sum_{t=1}^{T} \frac{h_t - \operatorname{mean}(h_t)}{\operatorname{sd}(h_t)} .
# $$
#
# That is the clip's feature vector. The cell below makes one with the smallest Whisper, which downloads in seconds.

# %%
{block: vector.shape for block, vector in whisper.encode(voice.speech).items()}

# %% [markdown]
# ## Do not pay for the padding
#
# Whisper expects 30 seconds, so the usual recipe pads a two-second clip with 28 seconds of silence, and spends nearly all its time
# on them. We cannot just cut the padding: every frame attends to it, and the features change when it is gone. But the padding is
# nearly the same for every clip. So we run one padded reference signal once, and store each layer's keys $\bar K$ and values $\bar V$.
# After that a clip computes only its own frames, plus 0.2 s of silence, and they attend to the stored rest:
#
# $$
# \operatorname{softmax}\!\left(\frac{Q\,[K;\bar K]^\top}{\sqrt{d}}\right)[V;\bar V] .
# $$
#
# We also stop at the layer that we need. The result is a close approximation, not an identity; the
# [speed page](../book/reference/speed.md) gives both the saving and the agreement with the padded model.
#
# ## Which layer?
#
# The last layer is the obvious choice. To test it, the recorded run leaves each corpus out in turn, trains on the others, and scores
# every layer. It uses the *benchmark clips*, a fixed subset of the six corpora that keeps such sweeps affordable.

# %% tags=["remove-input"]
layers = recorded("layers")
mean = layers[layers["target"] == MEAN].set_index("layer")
axes = plot_curves(layers.drop(columns=["access", "low", "high"]), x="layer", hue="target")
axes.fill_between(mean.index, 100 * mean["low"], 100 * mean["high"], color="black", alpha=0.1, linewidth=0)
axes.lines[-1].set_linewidth(3)
axes.set(xlabel="Layer of Whisper-small (0 is the input to the first)", xticks=mean.index)
show(
    axes,
    f"Recorded, access none. The mean over targets peaks at layer {mean['uar'].idxmax()}. The band is its 95% interval.",
    "UAR on each left-out corpus against the layer. The curves rise to the middle layers and fall towards the last.",
)
say(f"""
    Layer 6 gives a mean UAR of {percent(mean.loc[6, "uar"])}. The last layer gives {percent(mean.loc[12, "uar"])}, and the input to the
    first {percent(mean.loc[0, "uar"])}. A likely reason is that early layers still describe the sound, microphone and all, while late
    ones are busy with the words, which is what Whisper was trained to deliver. The middle is not free of the corpus, though: a probe names
    the corpus from layer 6 with a UAR of {percent(mean.loc[6, "probe_uar"])}.
""")

# %% [markdown]
# Picking the peak of that figure would be tuning on the targets. The package's default is a rule, the middle layer of whatever encoder
# it is given, but we knew of results on these corpora when we adopted the rule. So here is the check. For each target, let the
# *sources* choose, by taking the layer that does best on left-out source corpora.

# %%
by_target = layers[layers["target"] != MEAN]
chosen = by_target.loc[by_target.groupby("target", sort=False)["source_uar"].idxmax()]

# %% tags=["remove-input"]
show_table(
    chosen[["target", "access", "layer", "uar", "low", "high"]],
    "Recorded. The layer that the sources choose, and its score on the target.",
)
say(f"""
    Chosen without the target, the layer gives a mean UAR of {percent(chosen["uar"].mean())}, against {percent(mean.loc[6, "uar"])} for
    layer 6. Take the difference as a measure of how much our default may flatter the absolute scores in this book. It favours no
    method over another, since all use the same layer.
""")

# %% [markdown]
# ## Which encoder?
#
# Does the choice of network matter as much? The recorded run compares a smaller Whisper, wav2vec 2.0, and three hand-crafted sets, on a third
# of the benchmark clips. Each network is shown at the layer that did best, picked in hindsight, which is kind to all but Whisper-small: that
# one was run only at its middle layer.

# %% tags=["remove-input"]
encoders = recorded("encoders").query("target == @MEAN and pooling != 'mean-std'")
best = encoders.sort_values("uar", ascending=False).drop_duplicates("encoder").set_index("encoder")
show_table(
    best.assign(layer=best["layer"].map("{:.0f}".format).replace("nan", "–"))[
        ["layer", "access", "uar", "low", "high", "n_features"]
    ],
    "Recorded, leaving one corpus out. Pretrained networks transfer far better than hand-crafted features.",
)
with_deviation = row(recorded("encoders"), target=MEAN, encoder="whisper-small", pooling="mean-std")
say(f"""
    The best hand-crafted set is {points(best["uar"].max() - best.loc[best["layer"].isna(), "uar"].max())} behind the best network. This
    wav2vec 2.0 was tuned for transcription, and is at its best in layer {best.loc["wav2vec2-base-960h", "layer"]:.0f} of the six that we ran. Adding each
    feature's deviation over time to Whisper-small's means gives {percent(with_deviation["uar"])}, so we do without. HuBERT, the paper's own choice,
    and WavLM are supported, but we could not obtain their weights: **both are unmeasured**. [What works](what-works.ipynb) tries a larger Whisper, and the self-supervised w2v-BERT.
""")

# %% [markdown]
# ## Limits
#
# An average over time forgets order: a rising and a falling voice can give the same vector. The features are unchanged by gain, by a dead
# channel and by digital silence. Background hiss around a clip is cut off too, but it can move the cut by up to the margin, and the
# encoder notices that a little. We do not know what Whisper heard in training, so we cannot rule out that it met these public corpora,
# though it was trained to transcribe and not to name emotions.
#
# ## Exercises
#
# **1.** Check that the level matters. Encode the example at a tenth of its amplitude, skipping the audio path, and compare the two vectors.
#
# ```{admonition} Solution
# :class: dropdown
# The cell below gives the distance between them, relative to the vector's length. It is not zero, because a gain shifts the whole log-Mel
# spectrogram and Whisper does not undo that. After `set_level` it vanishes.
# ```

# %% tags=["hide-cell", "solution"]
from sercomp.audio.speech import set_level

loud, quiet, levelled = (
    whisper.encode(samples)[whisper.blocks[0]]
    for samples in (voice.speech, voice.speech / 10, set_level(voice.speech / 10))
)
pd.Series({"quieter": np.linalg.norm(quiet - loud), "levelled": np.linalg.norm(levelled - loud)}).div(
    np.linalg.norm(loud)
).round(4)

# %% [markdown]
# **2.** The pack holds layers 4 to 7 of Whisper-small. From the English corpora to EmoDB, how far apart are they?
#
# ```{admonition} Solution
# :class: dropdown
# Pass each layer as an `EncoderChoice`. Compare the differences with the intervals before you name a winner.
# ```

# %% tags=["hide-cell", "solution"]
runs = {
    layer: sercomp.evaluate(
        ["ravdess", "cremad", "tess"],
        "emodb",
        "full",
        encoder=sercomp.EncoderChoice(QUICK_ENCODER, layers=(layer,)),
        seeds=1,
        measure_gap=False,
    )
    for layer in (4, 5, 6, 7)
}
table = pd.concat({layer: run.summary() for layer, run in runs.items()}, names=["layer"]).droplevel(1)
show_table(table[["access", "uar", "low", "high"]], "Live. UAR on EmoDB by layer.")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Use the speech alone, at a fixed level, and average a *middle* layer of a pretrained encoder over time. With Whisper-small the middle
    layer is worth {points(mean.loc[6, "uar"] - mean.loc[12, "uar"])} of cross-corpus UAR over the last, and it takes half the work.
""")
