# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Corpus bias
#
# **How much does a recogniser lose on a corpus that it was not trained on, and why?**
#
# A model that recognises anger in one studio's recordings ought to recognise it in another's. It often does not. This
# loss is called *corpus bias*. We first measure it, and then look inside the features for its cause.
#
# ```{admonition} You will learn
# :class: tip
# - to measure corpus bias with a train-by-test matrix;
# - to use a probe to see what else the features hold;
# - to recognise the mark of a shifted corpus.
# ```

# %% tags=["parameters"]
profile = "quick"
corpora = ["emodb", "ravdess", "cremad", "tess", "nemo"]

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.preprocessing import scale

import sercomp
from sercomp.book.page import begin, percent, points, say, show, show_table
from sercomp.book.records import recorded
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import plot_matrix
from sercomp.report.theme import BLUE, INK, RED, palette
from sercomp.studies.bias import centre_each_corpus, corpus_probe, transfer_matrix

_ = begin(profile)

# %% [markdown]
# ## The idea in two dimensions
#
# Imagine two features, say pitch and brightness, and two emotions. A classifier draws a line between the emotions of its
# training corpus, the *source*. Now record a second corpus, the *target*, with a duller microphone. The emotions are as far
# apart as before, but every clip has moved, and the line has not.

# %% tags=["remove-input"]
rng = np.random.default_rng(1)
figure = Figure(figsize=(7.5, 3))
panels = figure.subplots(1, 2, sharex=True, sharey=True)
for ax, title, shift in zip(panels, ("Source", "Target"), ([0, 0], [-0.6, -2.4]), strict=True):
    for name, centre, colour, marker in (("angry", [1, 1], RED, "^"), ("sad", [-1, -1], BLUE, "o")):
        ax.scatter(*(rng.normal(centre, 0.55, (50, 2)) + shift).T, s=16, color=colour, marker=marker, label=name)
    ax.axline((0, 0), slope=-1, color=INK)
    ax.set(title=title, xlabel="Pitch (made-up units)")
panels[0].set_ylabel("Brightness")
panels[0].legend(loc="lower left")
show(
    figure,
    "Made-up data. The target's emotions are still easy to separate, but not by the source's line.",
    "Two scatter plots. A line separates angry from sad in the source; in the target most angry clips lie on the sad side.",
)

# %% [markdown]
# In symbols, the source and the target have different joint distributions $p(x, y)$ of features $x$ and labels $y$. They can
# differ in three ways. The features may move, as in the picture. The emotions may be more or less common. Or the same sound
# may earn another label, because one corpus's "sad" is another's "neutral". No method can repair the last kind without
# labels from the target.
#
# ## Train on one, test on all
#
# Here is the experiment on real speech. Each clip is a vector of 768 features from a pretrained encoder, and the
# classifier is a linear SVM. [Later](features.ipynb) [chapters](all-features.ipynb) explain both; for now they are a competent,
# ordinary recogniser.
#
# ```{admonition} Algorithm: the train-by-test matrix
# :class: note
# 1. Train the classifier on one corpus.
# 2. Score it on every other corpus, by the unweighted average recall (UAR).
# 3. For the corpus itself, split the speakers into four groups, and score each group with a classifier trained on the other three.
# 4. Repeat with each corpus as the source.
# ```

# %%
features = sercomp.load_features(corpora, QUICK_ENCODER)
transfer = transfer_matrix(features)

# %% tags=["remove-input"]
matrix = transfer.pivot(index="source", columns="target", values="uar").loc[features.corpora, features.corpora]
at_home = transfer["source"] == transfer["target"]
home, away = transfer.loc[at_home, "uar"].mean(), transfer.loc[~at_home, "uar"].mean()
show(
    plot_matrix(matrix.rename_axis(index="Trained on", columns="Tested on"), "UAR", lowest=25),
    f"Live. The diagonal, with new speakers of the same corpus, averages {percent(home)}. The rest averages {percent(away)}.",
    "Heat map of UAR for each pair of training and test corpus.",
)
worst = transfer.loc[transfer["uar"].idxmin()]
teachers = transfer[~at_home].groupby("source")["uar"].mean()
say(f"""
    Changing the corpus costs {points(home - away)} on average, over and above changing the speakers. The worst transfer, from
    {worst["source"]} to {worst["target"]}, gives {percent(worst["uar"])}, where guessing gives 25%. The matrix is not
    symmetric. The best teacher is {teachers.idxmax()}, with a mean of {percent(teachers.max())} on the others, and the worst is
    {teachers.idxmin()}, with {percent(teachers.min())}.
""")

# %% [markdown]
# Read the matrix by columns, since each column is one test set. A column that is light throughout is a hard corpus. A
# column with one dark cell is a corpus that only its own kind can teach. The recorded run adds URDU, and gives the
# uncertainty: each interval says how far the score might move with other speakers.

# %% tags=["remove-input"]
study = recorded("transfer-matrix").query("source != 'urdu'")
foreign = study[study["source"] != study["target"]]
best = foreign.loc[foreign.groupby("target", sort=False)["uar"].idxmax()]
own = recorded("transfer-matrix").query("source == target")
pairs = pd.concat([own, best]).set_index("target").loc[own["target"]].reset_index()
show_table(
    pairs,
    "Recorded. Each corpus with its own other speakers as the source, and with its best foreign source, picked in hindsight.",
)

# %% [markdown]
# ## The features know where they came from
#
# If the features described emotion alone, nobody could tell from them which corpus a clip belongs to. A *probe* tests
# this. We train the same kind of classifier to name the corpus, and try it on speakers that it has never heard.

# %%
answers = corpus_probe(features)
named_rightly = (answers["named"] == answers["corpus"]).groupby(answers["corpus"]).mean()

# %% tags=["remove-input"]
say(f"""
    The probe's UAR is {percent(named_rightly.mean())}, where guessing gives {percent(1 / len(named_rightly))}. Compare that with the diagonal
    above: the corpus is {"easier" if named_rightly.mean() > home else "no easier"} to read from these features than the emotion.
""")

# %% [markdown]
# A map shows the same thing. t-SNE places clips on a page so that neighbours in the 768 dimensions stay neighbours. It is never
# told the corpus or the emotion; we only colour its points afterwards.

# %%
sample = features.take(features.clips.sample(frac=1, random_state=0).groupby("corpus").head(160).index)
places = TSNE(random_state=0, max_iter=500).fit_transform(
    PCA(40, random_state=0).fit_transform(scale(sample.X.astype(float)))
)

# %% tags=["remove-input"]
figure = Figure(figsize=(7.5, 4.3))
for ax, column in zip(figure.subplots(1, 2), ("corpus", "emotion"), strict=True):
    labels = sample.clips[column]
    sns.scatterplot(
        x=places[:, 0], y=places[:, 1], hue=labels, style=labels, palette=palette(labels), s=14, linewidth=0, ax=ax
    )
    ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    sns.move_legend(
        ax, "lower center", bbox_to_anchor=(0.5, 1), ncols=3, title=None, markerscale=1.6, columnspacing=0.6
    )
show(
    figure,
    "Live. The same clips, coloured by corpus and by emotion. The islands are corpora, not emotions.",
    "Two t-SNE maps of the same clips. Each corpus forms its own islands, and each emotion is spread over all of them.",
)

# %% [markdown]
# Take only the grouping from such a map. The sizes of the islands and the gaps between them are artefacts of t-SNE.
#
# ## How much of it is a plain shift?
#
# In the toy picture the whole target moved by one step. If real corpora did the same, subtracting each corpus's own mean
# would bring them together. We can try it.

# %%
centred = transfer_matrix(centre_each_corpus(features))

# %% tags=["remove-input"]
repaired = centred.loc[~at_home, "uar"].mean()
say(f"""
    Across corpora the mean UAR goes from {percent(away)} to {percent(repaired)}, against {percent(home)} at home. So a plain
    shift accounts for about {100 * (repaired - away) / (home - away):.0f}% of the loss.
""")

# %% [markdown]
# That looks like a cure, but notice what it took. To compute the target's mean, we needed a fair sample of the target's
# audio, with all the emotions in it. Someone who receives a single clip from an unknown microphone has no such thing. We
# will call this *access* to the target, and [keep strict account](protocol.ipynb) of it. The paper that this book tests
# {cite:p}`chaugule2025` is more ambitious. It wants to find, from the sources alone, features that do not move.
#
# ## Limits
#
# A probe that succeeds shows that the corpus *can* be read from the features, not that the emotion classifier relies on it.
# In the toy picture, a shift along the line would be just as easy to detect and quite harmless. Nor can we say which
# difference does the damage: language, room, sentences and acting style all change together between our corpora.
#
# ## Exercises
#
# **1.** A linear classifier scores a clip as $w^\top x + b$. The target is shifted by $d$. For which shifts does the score
# stay the same?
#
# ```{admonition} Solution
# :class: dropdown
# The score changes by $w^\top d$, the same amount for every clip, so it stays put when $d$ is perpendicular to $w$. A shift
# therefore acts as a wrong intercept, and its mark is a classifier that gives one emotion far too often.
# ```
#
# **2.** Look for that mark. Train on the first corpus, and count the answers that the classifier gives on each of the others.
#
# ```{admonition} Solution
# :class: dropdown
# The true shares are all near a quarter. See in the cell below how far the answers are from that.
# ```

# %% tags=["hide-cell", "solution"]
first = features.where(corpus=features.corpora[0])
svm = sercomp.LeastSquaresSVM().fit(first.X, first.y, speaker=first.column("person"))
pd.crosstab(
    features.column("corpus"), svm.predict(features.X), normalize="index", rownames=["corpus"], colnames=["answer"]
).round(2)

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Trained on one corpus, our recogniser loses {points(home - away)} of UAR on another. Its features say where a clip was
    recorded, with a UAR of {percent(named_rightly.mean())}, and each corpus sits in its own place among them. A boundary that was
    learnt in one place is misplaced in the next.
""")
