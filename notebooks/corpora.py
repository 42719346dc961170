# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The corpora
#
# **What is in a corpus of emotional speech, apart from emotion?**
#
# A recogniser learns whatever separates the labels in its training data. Before we train one, we should know who was
# recorded, what they were asked to say, and who decided what they felt. Those facts explain most of the results in
# this book.
#
# ```{admonition} You will learn
# :class: tip
# - to name what changes between two corpora besides the emotions;
# - to say why an acted label is not a measurement;
# - to spot a confound between speaker and label.
# ```

# %% tags=["parameters"]
profile = "quick"
corpora = ["emodb", "ravdess", "cremad", "tess", "nemo"]

# %% tags=["hide-input"]
import pandas as pd

import sercomp
from sercomp.book.cards import show_cards
from sercomp.book.examples import draw_bars
from sercomp.book.page import begin, percent, say, show, show_table
from sercomp.book.records import recorded
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_matrix
from sercomp.report.theme import palette

_ = begin(profile)

# %% [markdown]
# ## A corpus is a table
#
# We use six open corpora. You need none of their audio to follow along, because the package carries a *feature pack*:
# for each clip of five of them, its labels and a vector of numbers that a speech encoder computed from the original
# recording. [A later chapter](features.ipynb) shows how those numbers are made. Here we need only the table, which has
# one row a clip.

# %%
clips = sercomp.load_features(corpora, QUICK_ENCODER).clips
clips.filter(["id", "corpus", "speaker", "gender", "sentence", "emotion"]).sample(5, random_state=0)

# %% [markdown]
# The corpora name up to eight emotions, but only four occur in all of them: angry, happy, neutral and sad. Unless a
# chapter says otherwise, these four are the task.

# %% tags=["remove-input"]
facts = clips.groupby("corpus", sort=False).agg(
    clips=("id", "size"),
    speakers=("speaker", "nunique"),
    **({"texts": ("sentence", "nunique")} if "sentence" in clips else {}),
)
show_table(
    facts, "Live. The four-emotion clips of each corpus. A text is a sentence or, in TESS, a word in a fixed phrase."
)
counts = pd.crosstab(clips["corpus"], clips["emotion"]).loc[facts.index]
largest = facts["clips"].idxmax()
show(
    draw_bars(counts, palette(FOUR_EMOTIONS), "Clips"),
    f"Live. The corpora differ greatly in size: {largest} alone has {percent(facts['clips'].max() / len(clips))} of the clips.",
    "Stacked bars of the number of angry, happy, neutral and sad clips in each corpus.",
)

# %% [markdown]
# Two things follow from this picture. Pooling the corpora naively would let the largest decide what the model learns,
# so we will weight each corpus equally. And the classes are uneven within some corpora, so plain accuracy would
# reward a model for favouring the commonest emotion. We will score by the *unweighted average recall* (UAR) instead:
# the share of each emotion's clips that are recognised, averaged over the emotions. Guessing gives 25% whatever the
# class sizes are.
#
# ## Six corpora, six ways to record a feeling

# %% tags=["remove-input"]
show_cards(
    {
        "emodb": "Ten actors say ten sentences. Twenty listeners judged each take, and the takes that they did not recognise were dropped. "
        "What remains is unusually clear, which makes it the easiest target in the book. Beware of copies: one in circulation has the right file "
        "names and every clip cut or padded to two seconds.",
        "ravdess": "Twenty-four actors say only two sentences. Every emotion but neutral is acted at two intensities, so neutral has half as many "
        "clips as the others. The files begin and end with long silences, and common copies hold each file twice.",
        "cremad": "It has by far the most speakers, 91, and it publishes what its listeners heard. Its flaws are typical of real data: one file is "
        "silent, and three pairs of files are the same recording under two different labels.",
        "tess": "Two women say 200 words in each emotion. It has thousands of clips and the variety of two people. Any statement about speakers "
        "that rests on TESS rests on those two.",
        "nemo": "Nine speakers act six emotions. Together with EmoDB it lets us test across languages.",
        "urdu": "It was cut from talk shows, so it is our only spontaneous speech. It may not be redistributed. Its features are therefore not in "
        "the pack, and the book shows its results from recorded runs.",
    }
)

# %% [markdown]
# ## A label is an instruction, not a measurement
#
# In an acted corpus, the label says what the actor was asked to do. Whether anyone can hear it is another matter.
# CREMA-D lets us check, because several listeners heard each clip without seeing the face, and each chose one of six
# emotions.

# %%
cremad = sercomp.load_features("cremad", QUICK_ENCODER).clips
votes = cremad.filter(like="votes_").rename(columns=lambda name: name.removeprefix("votes_"))
heard = votes.div(votes.sum(axis=1), axis=0).groupby(cremad["emotion"]).mean()

# %% tags=["remove-input"]
agreed = pd.Series({emotion: heard.loc[emotion, emotion] for emotion in heard.index})
ordered = heard[[*FOUR_EMOTIONS, "fearful", "disgusted"]].rename_axis(index="Acted as", columns="Heard as")
show(
    plot_matrix(ordered, "Share of votes"),
    f"Live. CREMA-D's listeners often hear another emotion than the one that was acted, above all for {agreed.idxmin()} clips.",
    "Heat map of the share of listeners' votes for six emotions, for each of the four acted emotions.",
)
emodb = sercomp.load_features("emodb", QUICK_ENCODER).clips
say(f"""
    Averaged over the four emotions, a listener names the intended one {percent(agreed.mean())} of the time. Of the votes on
    clips acted as {agreed.idxmin()}, {percent(agreed.min())} say so, and {percent(heard.loc[agreed.idxmin(), "neutral"])} say
    neutral. In EmoDB, after the unclear takes were removed, listeners recognised
    {percent(emodb.groupby("emotion")["recognised"].mean().mean())}. The two listening tests offered different choices, so
    the figures are not exactly comparable. Still, "sad" plainly means something much clearer in one corpus than in the other.
""")

# %% [markdown]
# So a low score on CREMA-D and a high one on EmoDB need not say anything about a method. It also means that a model can
# beat the listeners at recovering the *instruction*, by picking up habits of acting that no listener takes for emotion.
#
# ## When the speaker gives the label away
#
# Actors record every emotion, so knowing who is speaking tells you nothing about the label. Spontaneous speech is rarely so
# tidy. On a talk show, one guest is angry and another is not.

# %% tags=["remove-input"]
urdu = recorded("urdu-speakers").pivot(index="speaker", columns="emotion", values="clips").fillna(0)
single = int(((urdu > 0).sum(axis=1) == 1).sum())
urdu = urdu.loc[urdu.sum(axis=1).sort_values(ascending=False).index]
show(
    draw_bars(urdu, palette(FOUR_EMOTIONS), "Clips", height=5.6),
    f"Recorded. In URDU, {single} of the {len(urdu)} speakers have only one emotion.",
    "Stacked bars of clips per URDU speaker, coloured by emotion. Nearly every bar has a single colour.",
)
say(f"""
    A model that only recognised voices, and gave each voice its commonest label, would be right on
    {percent(urdu.max(axis=1).sum() / urdu.to_numpy().sum())} of URDU's clips. We call such a factor a *confound*: it predicts
    the label in this corpus and nowhere else. For that reason URDU is only ever a target in this book, never a source.
""")

# %% [markdown]
# ## Limits
#
# Five of our six corpora are acted, and their clips last a few seconds. Everyday emotion is weaker, more mixed and mostly
# neutral, so every score in this book is kinder than the one that you would get on a help line. The corpora that the
# field uses most for natural speech, such as IEMOCAP and MSP-Podcast, need a licence, and we have not measured on them. In the
# pack, TESS and nEMO keep only the four common emotions.
#
# ## Exercises
#
# **1.** A lazy model always answers with the commonest emotion of the corpus that it is tested on. What accuracy does it get
# on each corpus, and what UAR?
#
# ```{admonition} Solution
# :class: dropdown
# Its accuracy is the share of the commonest emotion, which the cell below computes. Its UAR is 25% everywhere: it recalls all
# of one emotion and none of the other three.
# ```

# %% tags=["hide-cell", "solution"]
(counts.max(axis=1) / counts.sum(axis=1)).round(3)

# %% [markdown]
# **2.** Repeat the check for confounds on the packed corpora. How well does the speaker alone predict the label?
#
# ```{admonition} Solution
# :class: dropdown
# Give each speaker their commonest emotion. The accuracy is no better than the lazy model's from the first exercise, because
# these corpora were designed so that every speaker acts every emotion.
# ```

# %% tags=["hide-cell", "solution"]
by_speaker = pd.crosstab([clips["corpus"], clips["speaker"]], clips["emotion"])
(by_speaker.max(axis=1).groupby("corpus").sum() / facts["clips"]).round(3)

# %% [markdown]
# ## The answer
#
# Besides emotion, a corpus holds a language, a handful of voices and sentences, a room, a style of acting and a rule for
# what counts as a label. All of these change together when we move to another corpus. The [next chapter](corpus-bias.ipynb)
# measures what that costs.
