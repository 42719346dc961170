# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The search
#
# **Can a search find a fitter set of features, and does the fitter set transfer better?**
#
# With 768 features there are $2^{768}$ masks, so we cannot try them all. The [fitness](fitness.ipynb) has no gradient to follow either. The paper
# {cite:p}`chaugule2025` suggests two methods that need nothing but fitness values: a genetic algorithm and a particle swarm. Both keep a population of
# masks and make new ones that resemble the best so far.
#
# ```{admonition} You will learn
# :class: tip
# - to describe a genetic algorithm and a binary swarm;
# - to test a search on data with a known answer;
# - to measure agreement between runs, corrected for chance.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
targets = ["emodb", "nemo"]
generations = 40

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import sercomp
from sercomp import GeneralizationSelector
from sercomp.book.examples import draw_masks
from sercomp.book.page import begin, percent, points, say, show, show_table
from sercomp.book.plots.curves import plot_search_curves
from sercomp.book.records import recorded
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.synthetic import make_corpora
from sercomp.studies.method.searches import selector_of, trace_searches

seeds = begin(profile, seeds)

# %% [markdown]
# ## The genetic algorithm
#
# A genetic algorithm (GA) treats a mask as a genome. Fit masks become parents, a child takes each bit from one parent or the other, and a few bits flip
# at random so that the population never runs out of new ideas.

# %% tags=["remove-input"]
rng = np.random.default_rng(3)
mother, father, from_mother = rng.random((3, 24)) < 0.5
child = np.where(from_mother, mother, father)
mutant = child ^ np.isin(np.arange(24), [4, 17])
show(
    draw_masks([mother, father, child, mutant], ["One parent", "The other", "Their child", "After two flips"]),
    "Dark cells are kept features. Where the parents agree, the child agrees with them; only a mutation can change such a bit.",
    "Four rows of 24 light and dark cells: two parents, their child, and the child with two cells flipped.",
)

# %% [markdown]
# ```{admonition} Algorithm: the genetic search
# :class: note
# 1. Draw 40 masks that each keep a feature with probability one half, and compute their fitness.
# 2. Choose 40 parents. Each is the fittest of three masks drawn at random.
# 3. Pair the parents. In nine pairs out of ten, swap each bit with probability one half.
# 4. Flip each bit of each child with probability $2/N$.
# 5. Compute the children's fitness. The next population is the best 40 among them and the two best parents.
# 6. Repeat from step 2 for 40 generations, and return the fittest mask.
# ```
#
# The operators are those of the DEAP library, on a generator of our own. Keeping the two best parents means that the best fitness can never fall.
#
# ## The particle swarm
#
# In particle swarm optimisation (PSO) nobody is born and nobody dies. Each of 40 particles has a mask $x$, remembers its own best mask $p$, and knows the
# swarm's best mask $g$. It also has a *velocity* $u_j$ for each feature, which is pulled towards both:
#
# $$
# u_j \leftarrow u_j + 2 r_1 (p_j - x_j) + 2 r_2 (g_j - x_j), \qquad \Pr(x_j = 1) = \frac{1}{1 + e^{-u_j}} ,
# $$
#
# where $r_1$ and $r_2$ are uniform random numbers. So a velocity is really the log-odds that a bit is set. We cap it at $\pm \ln N$, so that a settled
# particle still flips about one bit a step. Both searches get the same number of fitness values, which is the only fair way to compare them.
#
# ## First, where we know the answer
#
# We return to the synthetic corpora, with five as sources and three as targets. The selector is an ordinary scikit-learn transformer that also takes each
# clip's corpus and speaker.

# %%
toy = make_corpora(n_corpora=8, n_speakers=4)
source = toy.corpus < 5
side = (toy.X[source], toy.y[source], toy.corpus[source], toy.speaker[source])
found = {
    f"{search}, {form} form": GeneralizationSelector(search=search, validation=form).fit(*side).get_support()
    for form in ("speakers", "corpora")
    for search in ("ga", "pso")
}

# %% tags=["remove-input"]
rows = {}
for name, mask in (
    {"all features": toy.kind != ""} | found | {"the invariant features": toy.kind == "invariant"}
).items():
    svm = sercomp.LeastSquaresSVM().fit(side[0][:, mask], *side[1:])
    kept = {
        f"{kind} kept": f"{mask[toy.kind == kind].sum()} of {(toy.kind == kind).sum()}" for kind in np.unique(toy.kind)
    }
    rows[name] = kept | {"uar": svm.score(toy.X[~source][:, mask], toy.y[~source])}
synthetic = pd.DataFrame.from_dict(rows, orient="index").rename_axis("mask")
show_table(synthetic, "Live, on synthetic data, one seed. What each search keeps, and its UAR on the unseen corpora.")
say(f"""
    With all features the unseen corpora score {percent(synthetic.loc["all features", "uar"])}. The GA reaches
    {percent(synthetic.loc["ga, corpora form", "uar"])} in the corpora form and {percent(synthetic.loc["ga, speakers form", "uar"])} in the speakers form. So the
    method can work, when corpus bias lives in separate features and the fitness is able to see it.
""")

# %% [markdown]
# ## Then on real speech
#
# Now we search the real features. As the search goes, we take the best mask so far and score it on the targets. That score is for our eyes only; the search
# never learns of it.

# %%
selectors = {name: selector_of(name, generations=generations) for name in ("generalization-ga", "generalization-pso")}
live, _ = trace_searches(
    selectors, sercomp.load_features(sources, QUICK_ENCODER), sercomp.load_features(targets, QUICK_ENCODER), seeds
)

# %% tags=["remove-input"]
show(
    plot_search_curves(live),
    f"Live, access none, {seeds} seed{'s' * (seeds > 1)}. Fitness climbs, as it must. The score on the targets wanders.",
    "Fitness and target UAR against the number of fitness values, for the genetic algorithm and the swarm.",
)

# %% [markdown]
# One short run proves little. Perhaps the search only needs more time. The recorded run gives it six times as long, with five seeds.

# %% tags=["remove-input"]
curves = recorded("searches").query("method != 'standard-ga'")
show(
    plot_search_curves(curves),
    "Recorded, access none, from the English corpora to EmoDB and nEMO. Thin lines are seeds and thick lines their mean.",
    "Fitness and target UAR over ten thousand fitness values. Fitness rises steadily while target UAR gains little and ends below the all-features line.",
)
curve = curves.groupby(["method", "evaluations"])[["fitness", "target_uar", "all_features_uar"]].mean()
start, end = curve.loc["generalization-ga"].iloc[[0, -1]].itertuples()
swarm = curve.loc["generalization-pso"].iloc[-1]
say(f"""
    The GA raises its fitness from {start.fitness:.3f} to {end.fitness:.3f}, a gain of {points(end.fitness - start.fitness)}, and the swarm reaches
    {swarm["fitness"]:.3f}. Over the same run the GA's UAR on the targets goes from {percent(start.target_uar)} to {percent(end.target_uar)}, and the swarm ends at
    {percent(swarm["target_uar"])}. All features give {percent(end.all_features_uar)}.
""")

# %% [markdown]
# The searches are good at their job. They find masks that suit the validation speakers, and with 768 bits to set, many masks suit those speakers by luck. The
# validation set has become a second training set. The chapter on [standard selection](standard-selection.ipynb) measures that effect on its own.
#
# ## Do two runs agree?
#
# If there were a core of invariant features, every run should find it. Counting shared bits would mislead, since two random halves already agree on half of
# them. Nogueira's stability index corrects for chance. With $s_j^2$ the sample variance of bit $j$ over the runs, and $\bar p$ the share of all bits that are set,
#
# $$
# \Phi = 1 - \frac{\operatorname{mean}_j s_j^2}{\bar p\,(1 - \bar p)} ,
# $$
#
# which is 1 when the runs agree and about 0 when they are random.

# %% tags=["remove-input"]
agreement = recorded("searches-stability")
show_table(agreement, "Recorded. Stability of the final masks over five seeds, each with its own validation speakers.")

# %% [markdown]
# ## Limits
#
# We tried one population size and one mutation rate, and the long runs cover one transfer. A better optimiser would not change the picture, though. The
# optimiser is not what fails here: much fitness turns into little UAR. Better validation data might change it.
#
# ## Exercises
#
# **1.** Is the GA any better than luck at raising the fitness? On the synthetic data, spend the same number of fitness values on random masks.
#
# ```{admonition} Solution
# :class: dropdown
# Random masks never build on one another, so their best stays well below the GA's.
# ```

# %% tags=["hide-cell", "solution"]
selector = GeneralizationSelector(validation="corpora").fit(*side)
random_masks = rng.random((selector.population * len(selector.history_), toy.X.shape[1])) < 0.5
print(
    f"GA {selector.history_[-1].fitness:.3f}, best of {len(random_masks)} random masks {selector.fitness(*side)(random_masks).max():.3f}"
)

# %% [markdown]
# **2.** Raise the price of a feature, $w_3$, on the synthetic data. Which kind of feature goes first?
#
# ```{admonition} Solution
# :class: dropdown
# The noise and the specific features, which buy the least UAR on an unseen corpus. At a high enough price the weaker invariant features go too.
# ```

# %% tags=["hide-cell", "solution"]
priced = {w3: GeneralizationSelector((1, 1, w3), "corpora").fit(*side).get_support() for w3 in (0.02, 0.3, 3.0)}
pd.DataFrame(priced).groupby(toy.kind).sum().rename_axis(columns="w3")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Both searches find fitter masks, and on synthetic data the fitter masks transfer. On real features, {points(end.fitness - start.fitness)} of fitness
    left the GA's mask {points(end.target_uar - end.all_features_uar)} {"above" if end.target_uar > end.all_features_uar else "below"} all features on the targets.
    Runs with different seeds have a stability of at most {agreement["stability"].max():.2f}, so they are not converging on one set of invariant features.
""")
