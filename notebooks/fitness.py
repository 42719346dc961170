# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The fitness function
#
# **How can we score a set of features for a corpus that we have never seen?**
#
# {cite:t}`chaugule2025` propose a simple idea. Among an encoder's features, some follow the emotion wherever it was recorded, and some
# follow it only in one corpus. Keep the first kind and drop the second. To search for them we need a number that says how good a subset
# is, computed from the sources alone. That number is the *fitness*.
#
# ```{admonition} You will learn
# :class: tip
# - to read the three terms of the paper's fitness;
# - to score thousands of masks from one Gram matrix;
# - to check whether a fitness predicts what you care about.
# ```

# %% tags=["parameters"]
profile = "quick"
sources = ["ravdess", "cremad", "tess"]
targets = ["emodb", "nemo"]
weights = [1.0, 1.0, 0.02]

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import spearmanr
from sklearn.svm import LinearSVC

import sercomp
from sercomp import GeneralizationSelector
from sercomp.book.explorer import explore
from sercomp.book.page import begin, percent, say, show, show_table
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.synthetic import make_corpora
from sercomp.report.figures import new_axes
from sercomp.report.theme import BLUE, GREEN
from sercomp.studies.method.searches import target_scorer

_ = begin(profile)
n_masks = {"quick": 200, "full": 2000}[profile]

# %% [markdown]
# ## Good on average, and even
#
# Write a subset $S$ of the $N$ features as a *mask*: a row of $N$ bits, 1 for keep. Train a classifier on the kept features, and score it on
# several validation sets, each from a different corpus $v$. The paper's fitness is
#
# $$
# F(S) = w_1 \operatorname*{mean}_v \mathrm{UAR}_v(S) \;-\; w_2 \operatorname*{var}_v \mathrm{UAR}_v(S) \;-\; w_3 \frac{|S|}{N} .
# $$
#
# The first term asks for a good score. The second, the new one, objects when the score is good on one corpus and poor on another. The third
# prefers small subsets. The paper gives no weights. We use $w_1 = 1$, $w_2 = 1$ and $w_3 = 0.02$, with UAR from 0 to 1, so that dropping half
# of all the features is worth one point of UAR.
#
# The paper also leaves open whether the classifier may train on the corpora that validate it. We build both readings.
#
# ```{admonition} Algorithm: the fitness of a mask
# :class: note
# 1. Divide the sources, once for all masks. In the **speakers** form, hold out a quarter of each corpus's speakers. In the stricter **corpora**
#    form, hold out each corpus in turn.
# 2. Train the classifier on the remaining clips, with the kept features only.
# 3. Compute the UAR on the held-out clips of each corpus.
# 4. Return $F$.
# ```
#
# ## A test with known answers
#
# On real features nobody knows which are the good ones. So we first use data in which we do. Our synthetic corpora have three kinds of feature. An *invariant*
# one depends on the emotion in the same way everywhere. A *specific* one depends on it more strongly, but differently in each corpus. The rest are
# *noise*. We keep three corpora as sources and three as targets, and score three masks.

# %%
toy = make_corpora(n_corpora=6)
source = toy.corpus < 3
side = (toy.X[source], toy.y[source], toy.corpus[source], toy.speaker[source])
masks = {"invariant": toy.kind == "invariant", "specific": toy.kind == "specific", "all": toy.kind != ""}
forms = ("speakers", "corpora")
scores = {form: GeneralizationSelector(weights, form).fitness(*side)(np.array(list(masks.values()))) for form in forms}

# %% tags=["remove-input"]
on_target = [
    sercomp.LeastSquaresSVM().fit(side[0][:, mask], *side[1:]).score(toy.X[~source][:, mask], toy.y[~source])
    for mask in masks.values()
]
synthetic = pd.DataFrame(
    {f"{form} fitness": values for form, values in scores.items()} | {"uar": on_target},
    pd.Index(masks, name="features kept"),
)
show_table(synthetic, "Live, on synthetic data. Each mask's fitness in both forms, and its UAR on the unseen corpora.")
say(f"""
    On the unseen corpora the best mask is "{synthetic["uar"].idxmax()}". The corpora form prefers "{synthetic["corpora fitness"].idxmax()}", and the
    speakers form prefers "{synthetic["speakers fitness"].idxmax()}".
""")

# %% [markdown]
# This is worth a pause. In the speakers form the classifier has trained on every corpus that validates it, so a feature that works only in those
# corpora looks perfectly good. The variance term does not object, as long as each corpus has its own share of such features. A score can be *even*
# across the sources without being *invariant*. Only the corpora form asks the question that we care about, and it pays for that with fewer training
# corpora and a noisier answer.
#
# ## Making it cheap
#
# A search tries thousands of masks, and training an ordinary SVM for each would take hours. We use a [least-squares SVM](all-features.ipynb) instead. With
# standardised features $X$, labels $Y$ coded as $\pm 1$, and clip weights on the diagonal of $W$, it needs only two matrices:
#
# $$
# G = X^\top W X + \lambda I, \qquad B = X^\top W Y .
# $$
#
# Dropping a feature just drops its row and column. So we compute $G$ and $B$ once, and the classifier for any mask is the solution of
#
# $$
# G_{S,S}\; w = B_S .
# $$
#
# The training clips have vanished from the formula, so ten times as many cost no more per mask. This is no approximation: it gives exactly the
# weighted ridge classifier, hundreds of times [faster](../book/reference/speed.md) than refitting an SVM. But does a least-squares SVM like the same
# masks as the usual one? We draw random masks of many sizes and ask both. Any scikit-learn classifier can be the judge.

# %%
small = sercomp.load_features(sources, QUICK_ENCODER, benchmark_only=True)
small_side = (small.X, small.y, small.column("corpus"), small.column("person"))
rng = np.random.default_rng(0)
varied = rng.random((24, small.X.shape[1])) < np.geomspace(0.02, 0.5, 24)[:, None]
fast = GeneralizationSelector(weights).fitness(*small_side)(varied)
exact = GeneralizationSelector(weights, classifier=LinearSVC(C=0.001)).fitness(*small_side)(varied)
print(f"Rank correlation {spearmanr(fast, exact).statistic:.2f}")

# %% [markdown]
# ## Does fitness predict the target?
#
# Now the question that decides everything. A search can only help if a fitter mask does better on the target. Large masks beat tiny ones
# everywhere, which flatters any such comparison, the one above included. So we fix the size, draw random halves of the real features, and compare
# each mask's fitness with its UAR on the targets.

# %%
training, unseen = sercomp.load_features(sources, QUICK_ENCODER), sercomp.load_features(targets, QUICK_ENCODER)
real_side = (training.X, training.y, training.column("corpus"), training.column("person"))
n = training.X.shape[1]
halves = np.array([rng.permutation(n) < n // 2 for _ in range(n_masks)])
fitness = {form: GeneralizationSelector(weights, form).fitness(*real_side) for form in forms}
target_uar = target_scorer(training, unseen)(halves).mean(axis=1)

# %% tags=["remove-input"]
figure = Figure(figsize=(7.5, 3.3))
correlation = {}
for ax, form, colour in zip(figure.subplots(1, 2, sharey=True), forms, (BLUE, GREEN), strict=True):
    values = fitness[form](halves)
    correlation[form] = spearmanr(values, target_uar).statistic
    ax.scatter(values, 100 * target_uar, s=10, color=colour, alpha=0.7)
    ax.set(title=f"{form.capitalize()} form", xlabel="Fitness on the sources")
figure.axes[0].set_ylabel("Mean UAR on the targets (%)")
margin = 1.96 / np.sqrt(n_masks - 3)
show(
    figure,
    f"Live, access none. Each dot is a random half of the features. The rank correlations are {correlation['speakers']:.2f} and "
    f"{correlation['corpora']:.2f}, each uncertain by about ±{margin:.2f}.",
    "Two scatter plots of target UAR against fitness, for the two validation forms. Both are wide clouds.",
)
terms = fitness["speakers"].terms(halves)
say(f"""
    Fitness explains at most {percent(max(np.square(list(correlation.values()))))} of the variance in how the masks rank on the targets. Look also at the
    sizes of its terms. From mask to mask the mean UAR has a standard deviation of {terms[:, 0].std():.4f}, and the variance term one of
    {terms[:, 1].std():.4f}. With equal weights, the paper's new term is the smaller voice in the sum.
""")

# %% [markdown]
# ## Try the weights yourself
#
# Each dot below is a random mask, this time of any size. Set the two weights, and the ring jumps to the mask that the fitness prefers. Its height
# is its score on the targets, which the fitness cannot see. Can you find weights that reliably pick a high dot?

# %% tags=["remove-input"]
pool = np.array([rng.permutation(n) < size for size in np.geomspace(n / 48, n, n_masks).round()])
pool_terms, pool_uar = fitness["speakers"].terms(pool), target_scorer(training, unseen)(pool).mean(axis=1)
axes = new_axes(7, 3.4)
axes.scatter(pool.sum(axis=1), 100 * pool_uar, s=12, color=BLUE, alpha=0.7)
axes.set(xscale="log", xlabel="Features kept", ylabel="Mean UAR on the targets (%)")
axes.set_xticks(ticks := [16, 32, 64, 128, 256, 512], ticks)
axes.minorticks_off()


def preferred(w2, w3):
    best = (pool_terms @ [1, -w2, -w3]).argmax()
    mean, variance, _ = pool_terms[best]
    reading = (
        f"It keeps {pool[best].sum()} features. On the sources its UAR is {percent(mean)}, with a deviation of "
        f"{100 * variance**0.5:.1f} points between corpora. On the targets it is {percent(pool_uar[best])}."
    )
    return pool[best].sum(), 100 * pool_uar[best], reading


explore(
    axes,
    {"Evenness w₂": [0, 0.3, 1, 3, 10, 30, 100, 300], "Price of size w₃": [0, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 3]},
    (1, 0.2),
    preferred,
    "Live, access none, with w₁ = 1. Mostly the weights trade away features, and target UAR goes with them.",
    "Target UAR of random masks against their size. It rises with size. A ring marks the fittest mask.",
)

# %% [markdown]
# ## Limits
#
# A variance over three or four corpora is a very rough estimate. It also mixes two things, since corpora [differ in difficulty](corpora.ipynb): the
# surest way to lower it is to get worse on the easiest corpus. And random halves are not the masks that a search ends with. A weak signal, followed
# for long enough, might still lead somewhere. The [next chapter](search.ipynb) follows it.
#
# ## Exercises
#
# **1.** One mask scores 90% and 60% on two corpora. Another scores 70% on both. They have the same size. For which $w_2$ does the even one win, with
# $w_1 = 1$?
#
# ```{admonition} Solution
# :class: dropdown
# The first has mean 0.75 and variance $0.15^2 = 0.0225$; the second has 0.70 and 0. The even one wins when $0.0225\,w_2 > 0.05$, that is for $w_2$
# above 2.2. So at $w_2 = 1$ the fitness prefers a gap of thirty points between corpora to a loss of five on average.
# ```
#
# **2.** Would another weight on the variance make the fitness a better guide? Recompute the rank correlation above for several values of $w_2$. Why may
# you not adopt the best?
#
# ```{admonition} Solution
# :class: dropdown
# The terms need computing only once. Adopting the best value would be tuning on the targets: you would have to choose it among the sources, and test it
# on a corpus that played no part in the choice.
# ```

# %% tags=["hide-cell", "solution"]
pd.Series(
    {w2: spearmanr(terms[:, 0] - w2 * terms[:, 1], target_uar).statistic for w2 in (0, 1, 3, 10, 30)}
).rename_axis("w2").round(2)

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Score the subset on several source corpora, and reward a high and even result. From the Gram matrix that is cheap, and on synthetic data its strict
    form points at the invariant features. On real features it is {"a weak" if max(correlation.values()) > margin else "no measurable"} guide: among masks of one size, its rank correlation with the target's UAR was
    {correlation["speakers"]:.2f} in the speakers form and {correlation["corpora"]:.2f} in the corpora form.
""")
