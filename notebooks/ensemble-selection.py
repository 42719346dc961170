# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ensemble selection with active learning
#
# **If we can afford to label a few clips of the new corpus, which should they be, and is choosing features a good use for them?**
#
# A hundred labels are an afternoon's work, and little to train a recogniser on. {cite:t}`abdelwahab2017` spend them
# on something smaller. Their classifiers learn all their weights from the sources, and the new labels only decide *which features*
# each classifier may use. They also let the classifiers say which clips they would like to have labelled, which is called
# *active learning*. The method's access is `labelled`.
#
# ```{admonition} You will learn
# :class: tip
# - to choose clips to label by an ensemble's disagreement;
# - to read a curve over the labelling budget;
# - to compare two uses of the same labels.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
sources = ["emodb", "ravdess", "tess"]
target = "cremad"

# %% tags=["hide-input"]
import pandas as pd

import sercomp
from sercomp.book.claims import claim_table, held, reversed_lead
from sercomp.book.page import begin, lead, percent, row, say, show, show_table
from sercomp.book.plots.curves import plot_panels
from sercomp.book.plots.toys import plot_labelling_choices
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.report.figures import plot_matrix
from sercomp.studies.baselines.ensemble import ABLATION_BUDGET, BASELINE, member_recalls

seeds = begin(profile, seeds)

# %% [markdown]
# ## Which clips to label
#
# Start with an ensemble of $k$ classifiers that has seen only the sources, and let it vote on every target clip. If $V_c$
# members vote for emotion $c$, the *vote entropy*
#
# $$
# H = -\sum_c \frac{V_c}{k} \log \frac{V_c}{k}
# $$
#
# is zero when they agree and greatest when they split evenly. One strategy labels the clips with the highest entropy. A second, *least
# confidence*, labels those whose best emotion has the lowest score, averaged over the members. The third draws at random.

# %% tags=["remove-input"]
show(
    plot_labelling_choices(),
    "Live, on made-up points. Both active strategies label the borders between emotions, while random labelling covers the whole corpus.",
    "Three copies of a scatter plot of four emotions. Rings mark the labelled points: central in the first two, spread out in the third.",
)

# %% [markdown]
# Border clips say the most about where a boundary lies. They are also the least typical, and we are about to use the labelled clips
# as a *test* of features. Keep that tension in mind.
#
# ## Choosing features in turns
#
# A vote helps only if the members make different mistakes, and the paper forces them to in two ways. No two members share a feature. And each member
# has a favourite emotion, for which it maximises
#
# $$
# F_2 = \frac{5 \cdot \text{precision} \cdot \text{recall}}{4 \cdot \text{precision} + \text{recall}} ,
# $$
#
# a score that punishes a missed clip four times as hard as a false alarm.
#
# ```{admonition} Algorithm: ensemble feature selection
# :class: note
# 1. Undersample each source until its emotions are equally common. Put the 3,000 features most correlated with emotion in a pool.
# 2. Give each of 40 members a favourite emotion and no features.
# 3. In turn, each member tries every feature in the pool: it trains on the sources with that feature added, and computes its $F_2$ on the *judging clips*. It takes the best feature out of the pool.
# 4. Repeat step 3 until each member has 40 features.
# 5. Run steps 2 to 4 with 400 source clips as the judging clips. This *source-selected* ensemble is the baseline.
# 6. Let the baseline choose target clips, and label them. Run steps 2 to 4 afresh with these as the judging clips.
# 7. Classify by majority vote.
# ```
#
# Taken literally, one ensemble needs three and a half million SVMs. With [least-squares SVMs](all-features.ipynb) it needs none of them.
# Let $G$ be the standardised features' covariance with the penalty on its diagonal, and $B$ their covariance with the labels. A member with features $S$
# that adds feature $j$ changes its scores for a clip $x$ by exactly
#
# $$
# \bigl(x_j - G_{jS} G_{SS}^{-1} x_S\bigr)\; \frac{B_j - G_{jS} G_{SS}^{-1} B_S}{G_{jj} - G_{jS} G_{SS}^{-1} G_{Sj}} .
# $$
#
# The first factor is the part of the new feature that the old ones cannot predict, and the second is its weight. One matrix product gives it for all
# candidates at once. On few clips many candidates tie in $F_2$; the slides are silent on that, and we take the one with the least squared error.
#
# The paper's size needs 1,600 features, and layer 6 has 768. Given too few, the ensemble shrinks until it takes the same share
# of its pool, here to 20 members with 20 features. We label clips from half of the target's speakers and test on the other half.

# %%
training, clips = (
    sercomp.load_features(sources, QUICK_ENCODER),
    sercomp.load_features(target, QUICK_ENCODER, benchmark_only=True),
)
pool, tested = (clips.take(rows) for rows in labelling_halves(clips, seed=0, budget=100)[0])
ensembles = {
    strategy: EnsembleSelection(strategy).fit(
        training.X, training.y, pool.X, annotate=pool.y.take, budget=100, corpus=training.column("corpus")
    )
    for strategy in STRATEGIES
}

# %% tags=["remove-input"]
ensemble = ensembles["random"]
show(
    plot_matrix(member_recalls(ensemble, tested), "Recall"),
    f"Live, on unseen speakers of {target}, after 100 random labels (access: labelled). Each emotion is recalled best by the members that favour it.",
    "A four-by-four heat map of recall by favoured emotion and true emotion. Each column is highest on the diagonal.",
)

# %% [markdown]
# `evaluate` tests both halves in turn, and adds a single SVM on as many random features as the control.

# %%
methods = {
    BASELINE: EnsembleSelection("source"),
    "vote-entropy": "ensemble-selection",
    "random": EnsembleSelection("random"),
}
live = sercomp.evaluate(training, clips, methods, budget=100, seeds=seeds, measure_gap=False).summary()
show_table(
    live.loc[~live["method"].str.contains(":"), ["method", "access", "uar", "low", "high", "n_features"]],
    f"Live, on the benchmark clips of {target}, with 100 labels.",
)

# %% [markdown]
# ## How many labels?
#
# The recorded study has the paper's size, 40 by 40, drawn from layers 4 to 7. It trains on EmoDB, RAVDESS and TESS and tests on the benchmark
# clips of CREMA-D and nEMO, with five seeds.

# %% tags=["remove-input"]
curves, paired = recorded("ensemble-selection"), recorded("ensemble-selection-paired")
small, large = curves["budget"].min(), curves["budget"].max()


def versus(method, baseline, budget, table=paired, target=MEAN):
    return row(table, target=target, method=method, baseline=baseline, budget=budget)


def uar_of(method, budget, table=curves, target=MEAN):
    return percent(row(table, target=target, method=method, budget=budget)["uar"])


panels = {"cremad": "Labelled clips of CREMA-D", "nemo": "Labelled clips of nEMO"}
show(
    plot_panels(
        paired.query("baseline == @BASELINE and method in @STRATEGIES"), "target", "budget", panels, "difference"
    ),
    "Recorded. Enough labels beat the source-selected ensemble, but a few can do harm. Bands are paired 95% intervals over speakers and seeds.",
    "For two corpora, the lead of three strategies over the baseline rises with the budget. On CREMA-D it starts below zero.",
)
say(f"""
    The baseline averages {uar_of(BASELINE, large)}. With {large} random labels the ensemble reaches {uar_of("random", large)}, which is
    {lead(versus("random", BASELINE, large))}. So the labels do find features that suit the new corpus. With {small} it is
    {lead(versus("random", BASELINE, small))}: among thousands of candidates, some fit a handful of clips by luck.

    Active learning does not rescue the small budgets. Against random labelling, vote entropy is {lead(versus("vote-entropy", "random", small))} at {small} labels, and
    least confidence {lead(versus("least-confidence", "random", small))}. At {large} labels vote entropy is {lead(versus("vote-entropy", "random", large))}. The live
    ensembles hint at a reason.
""")
chosen = {strategy: pool.take(fitted.labelled_) for strategy, fitted in ensembles.items()}
baseline = EnsembleSelection("source").fit(training.X, training.y, corpus=training.column("corpus"))
counts = pd.DataFrame({name: part.clips["emotion"].value_counts() for name, part in chosen.items()}).T.sort_index(
    axis=1
)
counts["baseline right"] = [(baseline.predict(part.X) == part.y).sum() for part in chosen.values()]
show_table(
    counts.rename_axis(index="strategy", columns=None),
    f"Live, on {target} (access: labelled). The emotions of the 100 clips that each strategy labels, and how many of them the baseline gets right.",
)

# %% [markdown]
# The active strategies collect harder clips, with more of some emotions than of others. Features that sort out those clips need not suit the ordinary ones.
#
# ## Is this the best use of the labels?
#
# The paper's baseline is another ensemble. We add the rivals that a practitioner would try first: the book's single SVM on layer 6, `full`, and the same SVM
# `retrained` with the same random labels as one more source corpus.

# %% tags=["remove-input"]
shown = curves[curves["method"].isin(["random", "retrained", "full", BASELINE])]
show(
    plot_panels(shown, "target", "budget", panels),
    "Recorded. On average, training on random labels (retrained) beats selecting features with them (random) at every budget. Bands are 95% intervals over speakers and seeds.",
    "UAR against the budget on two corpora. The retrained SVM lies above the ensemble, and the methods without labels are flat.",
)
say(f"""
    Against `full`, the ensemble with {large} labels is {lead(versus("random", "full", large))}, and against the control {lead(versus("random", "random-subset", large))}.
    But against retraining it is {lead(versus("random", "retrained", large))}, and at {small} labels {lead(versus("random", "retrained", small))}. The
    baseline is also a weak one. Against an ensemble of the same size with features drawn at random, selecting on the sources is
    {lead(versus(BASELINE, "unselected", large))}.
""")

# %% [markdown]
# ## On the paper's features
#
# The paper used openSMILE's 6,373 ComParE features. We repeat the smallest and the largest budget on those, with the benchmark clips
# on both sides and CREMA-D as the target.

# %% tags=["remove-input"]
smile, smile_paired = recorded("ensemble-selection-compare"), recorded("ensemble-selection-compare-paired")
on_smile = {"table": smile_paired, "target": "cremad"}
runs = smile.assign(budget=smile["budget"].where(smile["access"] == "labelled", 0)).drop_duplicates()
show_table(
    runs.sort_values("budget", kind="stable")[["method", "access", "budget", "uar", "low", "high"]],
    "Recorded, on ComParE features and CREMA-D. The budget is the number of labelled clips.",
)
say(f"""
    These features transfer far worse than Whisper's: the source-selected ensemble reaches only {uar_of(BASELINE, large, smile, "cremad")}. So
    there is more for the labels to repair. With {small} random ones the ensemble is {lead(versus("random", BASELINE, small, **on_smile))}, and with {large} it is
    {lead(versus("random", BASELINE, large, **on_smile))}. The paper's idea pays best on the features that it was made for.
""")

# %% [markdown]
# ## Limits
#
# The paper went from IEMOCAP to MSP-IMPROV, both conversations between actors, and our corpora are read sentences. Its plots are missing from our copy of the slides,
# so we do not know which budgets it calls small. Our members are least-squares SVMs, our filter ranks features one at a time, and we label in one batch; asking again
# after each few labels might serve the active strategies better. Our pools hold only some hundreds of clips, so at the largest budget the
# strategies share many of their choices.
#
# ## Exercises
#
# **1.** Is the vote better than its best member? Compare them on the unseen speakers, for the live ensemble with random labels.
#
# ```{admonition} Solution
# :class: dropdown
# `committee_.scores` gives every member's scores. Picking the best member by its test score flatters it, so the comparison is hard on
# the vote. Open the cell below for the code and its result.
# ```

# %% tags=["hide-cell", "solution"]
from sercomp.evaluation.metrics import uar

members = pd.Series(
    uar(tested.y, ensemble.classes_[own.argmax(axis=1)]) for own in ensemble.committee_.scores(tested.X)
)
say(f"""
    The members average {percent(members.mean())} and the best reaches {percent(members.max())}. Their vote reaches
    {percent(uar(tested.y, ensemble.predict(tested.X)))}.
""")

# %% [markdown]
# **2.** Suppose that none of the labelled clips is sad. What can the members that favour sadness learn from them?
#
# ```{admonition} Solution
# :class: dropdown
# Nothing. With no sad clip to find, $F_2$ is zero for every candidate. `EnsembleSelection` therefore lets those members judge on the source
# clips, as the baseline does, and names the emotion in `missing_classes_`.
# ```
#
# ## The answer


# %% tags=["remove-input"]
def on_both(method, baseline, budget):
    return [versus(method, baseline, budget), versus(method, baseline, budget, **on_smile)]


def measured(opening, whisper, smile):
    return f"{opening} {lead(whisper)}; on ComParE {lead(smile)}", held(whisper, smile)


diverse = versus("random", "overlapping", ABLATION_BUDGET)
claims = [
    (
        "Selecting on a small target set beats selecting on the source",
        *measured(f"{large} random labels are", *on_both("random", BASELINE, large)),
    ),
    (
        "Vote entropy is best for small budgets",
        *measured(f"At {small} labels, against random, it is", *on_both("vote-entropy", "random", small)),
    ),
    (
        "Random sampling is best for large budgets",
        *measured(
            f"At {large} labels, against vote entropy, it is",
            *map(reversed_lead, on_both("vote-entropy", "random", large)),
        ),
    ),
    (
        "Keeping the members diverse generalises better",
        f"At {ABLATION_BUDGET} labels, against members that may share features and so repeat each other, it is {lead(diverse)}",
        held(diverse),
    ),
]
say(claim_table(claims))
say(f"""
    Label at random. Choosing features with {large} such labels works, and lifts the ensemble from {uar_of(BASELINE, large)} to {uar_of("random", large)}. Yet simply
    training on the same labels reaches {uar_of("retrained", large)}. The [next chapter](supervised-adaptation.ipynb) takes that road.
""")
