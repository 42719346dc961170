# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Transfer subspace learning
#
# **If we may listen to the new corpus, without its labels, can we find a few features on which it agrees with the old ones?**
#
# Often the new recordings are already on our disk, and only their labels
# are missing. {cite:t}`song2020` use them in *feature selection based
# transfer subspace learning*, FSTSL. It learns one small matrix that selects features, separates emotions and lays the target
# on top of the sources, all at once. Its access is `unlabelled`.
#
# We read the paper through lecture slides that had lost their formulas and plots. What follows is a reconstruction from
# their prose.
#
# ```{admonition} You will learn
# :class: tip
# - to read an objective that selects, separates and aligns at once;
# - to find by ablation which term does the work.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["ravdess", "cremad", "tess"]
target = "nemo"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

import sercomp
from sercomp.book.claims import claim_table, held
from sercomp.book.page import begin, lead, percent, points, row, say, show, show_table
from sercomp.book.plots.curves import plot_panels
from sercomp.book.plots.diagnostics import plot_convergence, plot_kept
from sercomp.book.plots.toys import plot_shifted_feature
from sercomp.book.records import recorded
from sercomp.evaluation.metrics import stability
from sercomp.evaluation.results import MEAN, Evaluation
from sercomp.evaluation.trial import fit_method
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.fstsl import fstsl
from sercomp.report.figures import plot_intervals
from sercomp.studies.baselines.fstsl import feature_table
from sercomp.studies.tables import scores

seeds = begin(profile, seeds)

# %% [markdown]
# ## The idea
#
# Suppose that two features tell angry from sad, and that a new studio adds a constant to the better one. A classifier
# trained on the sources leans on that feature, and so calls nearly every new clip angry. We need no labels to see the
# danger, because the target's mean has moved. Ask for a projection under which the two means coincide, and the boundary
# turns until the move runs along it.

# %% tags=["remove-input"]
show(
    plot_shifted_feature(),
    "Live, on made-up points; colours are classes. Matching the projected means gives up feature 1, which the studio moved, and keeps feature 2.",
    "Two scatter plots of source and target points. A slanted boundary misplaces the target; a level one separates it.",
)

# %% [markdown]
# ## Four terms
#
# Standardise the features with the sources, and project a clip $x$ to $P^\top x$. With $c$ emotions the subspace has
# $c-1$ dimensions, so for us $P$ is 768 by 3. It minimises
#
# $$
# \underbrace{\sum_i \omega_i \lVert P^\top x_i - y_i \rVert^2}_{\text{fit}}
# + \alpha \underbrace{\lVert P^\top m \rVert^2}_{\text{MMD}}
# + \beta \underbrace{\sum_j \lVert P_j \rVert}_{\text{sparsity}}
# + \gamma \underbrace{\frac{1}{|E|} \sum_{(i,k) \in E} \lVert P^\top (x_i - x_k) \rVert^2}_{\text{graph}} .
# $$
#
# **Fit.** Each source clip should land on a point $y_i$ that stands for its emotion. *Spectral regression* takes these
# points from the eigenvectors of a graph that joins the clips of each class. For four equal classes they are the corners of a
# regular tetrahedron. The weights $\omega_i$ make corpora and emotions count equally, as in the [baseline](all-features.ipynb).
#
# **MMD.** The vector $m$ runs from the target's mean to the sources' mean. Its projected length is the *maximum mean
# discrepancy* with a linear kernel.
#
# **Sparsity.** Row $P_j$ holds all that feature $j$ contributes. The sum of the rows' lengths, the $\ell_{2,1}$ norm, has a
# corner wherever a row is zero, so the optimum drops whole features.
#
# **Graph.** The edges $E$ join every clip, from either side, to its five nearest neighbours, which should stay close. The
# sum is $\operatorname{tr}(P^\top X^\top L X P)$, where $L$ is the graph's sparse Laplacian.
#
# Only the sparsity term is not quadratic. But $\lVert P_j \rVert \le \lVert P_j \rVert^2 / 2r + r/2$ for any $r > 0$, with
# equality when $r$ is the row's present length. Minimising that bound is a linear system, and cannot raise the objective.
#
# ```{admonition} Algorithm: FSTSL
# :class: note
# 1. Build the neighbour graph, and from it $A = X_s^\top W X_s + \alpha m m^\top + \gamma X^\top L X / |E|$ and $B = X_s^\top W Y$. Start at $P = 0$.
# 2. Admit each dropped row that would lower the objective, and drop each row whose best value is zero.
# 3. On the kept rows solve $(A + \beta D) P = B$, where $D$ is diagonal and $D_{jj} = 1 / (2 \lVert P_j \rVert)$.
# 4. Repeat from step 2 until the objective stops falling.
# 5. Train a linear SVM on the projected sources, and apply it to the projected target.
# ```
#
# Step 2 is our addition. It leads to the same optimum, with exact zeros and smaller systems.
#
# The slides give the weights 0.1, 1 and 100, but no longer say which is which. We set $\alpha = \gamma = 1$, and choose among seven
# values of $\beta$ by letting each source play the target in turn. We quote $\beta$ as a share of the value that drops every feature.

# %%
transfer = (
    sercomp.load_features(sources, QUICK_ENCODER, benchmark_only=True),
    sercomp.load_features(target, QUICK_ENCODER, benchmark_only=True),
)
run = sercomp.evaluate(*transfer, ["full", "fstsl"], seeds=seeds, measure_gap=False, keep_models=True)
projection = run.models[transfer[1].corpora[0], "fstsl", 0][0]

# %% tags=["remove-input"]
objective = projection.objective_
nearly = np.argmax(objective - objective[-1] < 0.001 * objective[-1])
show(
    plot_convergence(objective),
    f"Live, from {', '.join(sources)} to {target}. The objective falls at every step, and is within 0.1% of its last value after {nearly} steps.",
    "The objective's distance from its last value falls steadily on a logarithmic axis.",
)

# %% [markdown]
# `evaluate` ran that fit under the [rules of the experiment](protocol.ipynb), and brought a random subset of equal size as the control.

# %%
live = run.summary()
show_table(live[["method", "access", "uar", "low", "high", "n_features"]], f"Live, on the benchmark clips of {target}.")

# %% [markdown]
# ## The features that it keeps
#
# The toy suggests that FSTSL keeps features that carry emotion and that the target has not moved. Does it?

# %% tags=["remove-input"]
features = feature_table(projection, transfer)
kept, dropped = features[features["weight"] > 0], features[features["weight"] == 0]
show(
    plot_kept(features),
    "Live. Kept features, drawn larger for a longer row of P, include many that the target moved a long way.",
    "A scatter plot of each feature's correlation with emotion against its shift. Kept features lie on both sides of zero.",
)
runs = recorded("fstsl-features")
masks = np.array([np.isin(features.index, np.array(columns.split(), int)) for columns in runs["columns"]])
say(f"""
    It keeps {len(kept)} of the {len(features)} features. Their mean correlation with emotion is {kept["relevance"].mean():.2f}, against
    {dropped["relevance"].mean():.2f} for the rest. Their mean shift, in either direction, is {kept["shift"].abs().mean():.2f} deviations, against
    {dropped["shift"].abs().mean():.2f}. So the toy misleads: in hundreds of dimensions it is cheap to cancel one feature's shift with
    another's. The result is a balance struck for one target, and no list of features that travel. The {len(runs)} recorded runs below share most of their
    sources, and agree with a Nogueira index of {stability(masks):.2f}, where 0 is chance and 1 is identity.
""")

# %% [markdown]
# ## Against other subspaces
#
# The recorded study leaves one corpus out, on the benchmark clips. The rivals are scikit-learn's PCA and LDA, which
# never hear the target, and skada's *subspace alignment*, which centres both sides and turns the sources' principal axes onto the target's.
# Each chooses among seven settings by the same leave-one-corpus-out validation, and ends in the same SVM. We add the simplest use of unlabelled
# audio: z-scoring each corpus on its own clips.

# %% tags=["remove-input"]
results, paired = recorded("fstsl"), recorded("fstsl-paired").query("target == @MEAN")
over = {name: row(paired, method="fstsl", baseline=name) for name in results["method"].unique() if name != "fstsl"}
rivals = ["full", "pca", "lda", "subspace-alignment", "corpus-zscore", "fstsl"]
show(
    plot_intervals(results[results["method"].isin(rivals)]),
    "Recorded. FSTSL leads the other subspaces on average, but not plain z-scoring. Lines are 95% intervals over speakers; TESS has too few speakers for one.",
    "UAR of FSTSL and five other methods on each of six target corpora and on average.",
)
by_target = recorded("fstsl-paired").query("baseline == 'full' and target != @MEAN").set_index("target")
gains = by_target["difference"]
say(f"""
    On average FSTSL reaches {percent(row(results, target=MEAN, method="fstsl")["uar"])}. Against all features it is {lead(over["full"])}, and
    against a random subset of its own size {lead(over["random-subset"])}. The average hides an uneven gain: {points(gains.max())} on
    `{gains.idxmax()}`, and {points(gains.drop(gains.idxmax()).mean())} over the other targets. On `{gains.idxmin()}` it is {lead(by_target.loc[gains.idxmin()])}.

    The fair rivals are those with the same access. Against subspace alignment FSTSL is {lead(over["subspace-alignment"])}. Against z-scoring it is
    {lead(over["corpus-zscore"])}.
""")

# %% [markdown]
# ## Which term does the work?
#
# The paper has two ablations. As we read them, one drops both the MMD and the graph, and the other only the graph.
# The paper also used openSMILE's hand-crafted features, so we repeat the study on that toolkit's ComParE set, cut to
# the 768 features that correlate most with the sources' emotions.

# %% tags=["remove-input"]
smile, smile_paired = recorded("fstsl-compare"), recorded("fstsl-compare-paired").query("target == @MEAN")
smile_over = {name: rows.iloc[0] for name, rows in smile_paired.query("method == 'fstsl'").groupby("baseline")}
both = pd.concat([results.assign(features="Whisper, layer 6"), smile.assign(features="ComParE")]).query(
    "target == @MEAN"
)
show(
    plot_intervals(both[both["method"].str.match("full|fstsl|corpus")], x="features"),
    "Recorded, averaged over six targets, with 95% intervals. The MMD term brings the gain, and the graph adds little.",
    "Mean UAR of all features, z-scoring, the two ablations and the whole of FSTSL, on Whisper and on ComParE features.",
)
mmd, smile_mmd = (row(table, method="fstsl-no-graph") for table in (paired, smile_paired))
say(f"""
    Sparsity alone scores {percent(row(results, target=MEAN, method="fstsl-sparsity-only")["uar"])}, where all features score
    {percent(row(results, target=MEAN, method="full")["uar"])}. Adding the MMD term puts the method {lead(mmd)}, and adding the graph to that puts it
    {lead(over["fstsl-no-graph"])}. This explains the tie with z-scoring: both cure the same fault, a moved mean.

    On ComParE, FSTSL reaches {percent(row(smile, target=MEAN, method="fstsl")["uar"])}. Against all features it is {lead(smile_over["full"])}, and against
    z-scoring {lead(smile_over["corpus-zscore"])}. These features have names, so we can read what it keeps.
""")
show_table(
    recorded("fstsl-compare-features").head(5),
    "Recorded. The ComParE features with the largest mean share of the summed row lengths, over six targets.",
)

# %% [markdown]
# Next we move one weight at a time. These curves look at the targets only to understand; no default was taken from them.

# %% tags=["remove-input"]
sweeps = recorded("fstsl-sensitivity")
near_best = sweeps[sweeps["uar"] > sweeps.groupby("weight")["uar"].transform("max") - 0.02].groupby("weight")["value"]
flat = {weight: f"{values.min():g} to {values.max():g}" for weight, values in near_best}
plateaus = f"UAR stays within two points of its best for α from {flat['mmd']}, β from {flat['sparsity']} and γ from {flat['graph']}"
show(
    plot_panels(
        sweeps, "weight", "value", {"mmd": "MMD weight α", "sparsity": "Sparsity β", "graph": "Graph weight γ"}
    ),
    "Recorded, averaged over six targets, with 95% intervals. The MMD weight needs only to be large enough, and the graph weight small enough.",
    "Three curves of mean UAR, against the MMD weight, the sparsity and the graph weight, on logarithmic axes.",
)

# %% [markdown]
# ## Limits
#
# The paper used EmoDB, eNTERFACE and FAU Aibo. We pool several sources, have four emotions, and end in a least-squares SVM. We
# could not see which rivals it beat, and ours may be weaker.
# Matching means also assumes that the target has the same class prior as the weighted sources, an even one.
#
# ## Exercises
#
# **1.** Break that assumption. Let FSTSL hear a target in which nine clips in ten are sad, and test it on the whole target.
#
# ```{admonition} Solution
# :class: dropdown
# The target's mean now lies near the sad clips, and the MMD term cannot tell emotion from studio. It suppresses the very
# direction that separates sad from the rest. Open the cell below for the code and its result.
# ```

# %% tags=["hide-cell", "solution"]
training, tested = transfer
sad = tested.y == "sad"
heard = tested.take(sad | (np.random.default_rng(0).random(len(sad)) < sad.sum() / 9 / (~sad).sum()))
misled = fit_method(fstsl(sparsity=projection.sparsity_), training, seed=0, X_target=heard.X)
even = run.where(method="fstsl", seed=0).predictions
skewed = even.assign(method="fstsl, heard mostly sad", predicted=misled.predict(tested.X))
both = Evaluation.from_predictions(pd.concat([even, skewed]))
show_table(scores(both), "Live. The same test clips, after hearing an even and an uneven target.")

# %% [markdown]
# **2.** Would z-scoring each corpus first, and then running FSTSL, combine their gains?
#
# ```{admonition} Solution
# :class: dropdown
# Hardly. After z-scoring every corpus has mean zero, so $m$ vanishes, up to the class weights, and the MMD term with it. What remains is a
# sparse regression with a graph on z-scored features, and neither of those terms brought a gain above.
# ```
#
# ## The answer

# %% tags=["remove-input"]
subspaces = [over[name] for name in ("pca", "lda")]
adapters = [over[name] for name in ("subspace-alignment", "corpus-zscore")]
claims = [
    (
        "FSTSL beats subspaces that ignore the target",
        f"Against PCA {lead(over['pca'])}; against LDA {lead(over['lda'])}",
        held(*subspaces),
    ),
    (
        "It beats other transfer methods",
        f"Against subspace alignment {lead(adapters[0])}; against z-scoring {lead(adapters[1])}",
        held(*adapters),
    ),
    ("The MMD term helps", f"{lead(mmd)}; on ComParE {lead(smile_mmd)}", held(mmd, smile_mmd)),
    (
        "The graph helps",
        f"{lead(over['fstsl-no-graph'])}; on ComParE {lead(smile_over['fstsl-no-graph'])}",
        held(over["fstsl-no-graph"], smile_over["fstsl-no-graph"]),
    ),
    ("It is robust to its weights", plateaus, "Yes" if near_best.size().min() >= 3 else "No"),
]
say(claim_table(claims))
say(f"""
    Yes: about {runs["n_features"].median():.0f} features, mixed so that the corpora's means agree, gain {points(over["full"]["difference"])} over the baseline on average. But the gain
    comes from hearing the target's mean. Z-scoring each corpus hears that too, selects nothing, and reaches
    {percent(row(results, target=MEAN, method="corpus-zscore")["uar"])} to FSTSL's {percent(row(results, target=MEAN, method="fstsl")["uar"])}.
""")
