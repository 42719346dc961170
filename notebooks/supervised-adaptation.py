# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Supervised adaptation
#
# **If we can afford to label a few clips of the new corpus, what do they buy?**
#
# Most of this book tries to cross to a new corpus with no labels from it. But someone who is about to deploy a
# recogniser can usually listen to a few minutes of the new audio. {cite:t}`abdelwahab2015` take that view. They
# correct a source SVM with labelled target clips, and ask four questions. How many labels are needed? Do they have to
# come from many speakers? Can acted speech serve as the source for natural speech? And which of two schemes is better?
#
# ```{admonition} You will learn
# :class: tip
# - to correct a trained SVM with a few labelled clips, in two ways;
# - to estimate how many labels, from how many speakers, you need.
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
from sercomp.book.page import begin, lead, percent, row, say, show, show_table
from sercomp.book.plots.curves import plot_panels
from sercomp.book.plots.toys import plot_corrections
from sercomp.book.records import recorded
from sercomp.evaluation.results import MEAN
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.hinge import HingeSVM
from sercomp.methods.supervised import AdaptiveSVM, IncrementalSVM
from sercomp.report.figures import plot_intervals
from sercomp.studies.baselines.supervised import POSTER_BUDGET, TASKS, UNADAPTED, WITHIN, Adaptation, pooled
from sercomp.studies.tables import scores

seeds = begin(profile, seeds)

# %% [markdown]
# ## Two ways to correct an SVM
#
# Here is a made-up problem with two features. The target is the source, turned and moved, so the source's boundary
# cuts through one of its classes. We label ten target clips and hand them to both schemes.

# %%
rng, classes = np.random.default_rng(0), np.arange(200) % 2
home, away = rng.normal(0, 0.7, (2, 200, 2)) + np.outer(2 * classes - 1, (1.2, 0))
away = away @ [[0.8, 0.6], [-0.6, 0.8]] + (1.0, 0.3)

old = HingeSVM(penalty=0.1).fit(home, classes)
adapted = {
    type(scheme).__name__: scheme.adapt(old, away[:10], classes[:10]) for scheme in (AdaptiveSVM(), IncrementalSVM())
}

# %% tags=["remove-input"]
before, *after = (percent(svm.score(away[10:], classes[10:])) for svm in (old, *adapted.values()))
show(
    plot_corrections(old, adapted, away, classes, n_labelled=10),
    f"Live, on made-up points. Ten labels take the accuracy on the other target clips from {before} to {after[0]} "
    f"(adaptive) and {after[1]} (incremental). Access: labelled.",
    "Two scatter plots of two classes. A dashed source boundary cuts through one class; a solid adapted boundary "
    "is turned and moved towards the gap between the classes.",
)

# %% [markdown]
# Both schemes pull the boundary towards the new labels. They differ in what holds it back.
#
# The **adaptive SVM** forgets the source clips and keeps the source's score $f^{\text{old}}$. It learns a correction,
# $f(x) = f^{\text{old}}(x) + w^\top x$, and pays for the correction's size and for the labelled clips $(x_i, y_i)$
# that stay on the wrong side of the margin:
#
# $$
# \min_w\; \tfrac12 \lVert w \rVert^2 + \sum_i C_i \max\bigl(0,\, 1 - y_i f(x_i)\bigr).
# $$
#
# The solution is $w = \sum_i \alpha_i y_i x_i$. We find it one clip at a time, by moving $\alpha_i$ just far enough to
# put that clip on its margin, within the limits $0 \le \alpha_i \le C_i$. A clip that the source model already
# gets right with room to spare changes nothing.
#
# The **incremental SVM** keeps the source's support vectors, the clips on or inside its margin, since they alone
# determine it. It adds the new clips to them and goes on training with Pegasos, which draws one clip at each step $t$:
#
# $$
# w \leftarrow \Bigl(1 - \frac1t\Bigr)\, w + \frac{1}{\lambda t}\, \mathbb{1}\bigl[y_i\, w^\top x_i < 1\bigr]\, y_i x_i .
# $$
#
# So the first scheme is tied to the old *weights*, and the second to the old *data*.
#
# ```{admonition} Algorithm: supervised adaptation
# :class: note
# 1. Train a linear hinge SVM on the sources, with its penalty $\lambda$ chosen by leaving out source corpora.
# 2. Label some random target clips. Give them weights $\omega_i$ that sum to one and are equal between classes.
# 3. *Adaptive:* with $C_i = \omega_i / \lambda$, repeat
#    $\alpha_i \leftarrow \operatorname{clip}\bigl(\alpha_i + (1 - y_i f(x_i)) / \lVert x_i \rVert^2,\ 0,\ C_i\bigr)$ until nothing moves.
# 4. *Incremental:* continue Pegasos on the support vectors and the new clips, drawn by their weights, and average
#    the second half of its path.
# 5. With more than two classes, do this for each class against the rest. Leave a boundary alone unless the labelled
#    clips lie on both of its sides.
# ```
#
# The poster gives no costs. We apply the rule of the [baseline](all-features.ipynb) and let the labelled clips together
# count as much as the sources together. Neither scheme is tuned any further.
#
# ## How many labels?
#
# Labels come from one half of the target's speakers, and the other half is tested; then the halves swap. Three
# references frame the result: no adaptation, an SVM trained on *only the labelled clips*, and a *within-corpus* SVM
# trained on every clip of the labelling half.

# %%
features = sercomp.load_features([*sources, target], QUICK_ENCODER, benchmark_only=True)
run = Adaptation(features.where(corpus=sources), features.where(corpus=target), range(seeds))
live = scores(pooled(run.adapted(POSTER_BUDGET), run.bounds()))

# %% tags=["remove-input"]
show_table(
    live,
    f"Live. Four emotions and {POSTER_BUDGET} labels, from {', '.join(sources)} to {target}, on the benchmark clips.",
)

# %% [markdown]
# The poster's tasks are low against high *arousal* and *valence*. Our corpora have no ratings, so we give each
# emotion a quadrant: angry and happy are high in arousal, and happy and neutral are high in valence. The recorded
# study runs these two tasks and the four emotions, with each of six corpora as the target in turn.

# %% tags=["remove-input"]
curves, paired = recorded("supervised-curves"), recorded("supervised-paired")
FOUR = TASKS[-1]


def gain(task, budget=POSTER_BUDGET, method="adaptive-svm", baseline=UNADAPTED, target=MEAN):
    return row(paired, task=task, budget=budget, method=method, baseline=baseline, target=target)


def by_task(comparison):
    return "; ".join(f"{task}, {lead(comparison(task))}" for task in TASKS)


def uar(method, task=FOUR, budget=POSTER_BUDGET, target=MEAN):
    return percent(row(curves, task=task, budget=budget, method=method, target=target)["uar"])


clear = paired.query("target == @MEAN and method == 'adaptive-svm' and baseline == @UNADAPTED and low > 0")
enough = clear.groupby("task")["budget"].min()
panels = {task: f"Labels for {task}" for task in TASKS}
show(
    plot_panels(curves[curves["target"] == MEAN], "task", "budget", panels, levels={UNADAPTED: "--", WITHIN: ":"}),
    f"Recorded, on the benchmark clips. With four emotions, {POSTER_BUDGET} labels lift the mean UAR of six targets from "
    f"{uar(UNADAPTED)} to {uar('adaptive-svm')}. Bands are 95% intervals over speakers and seeds.",
    "Three panels of UAR against the number of labelled clips, for both schemes and for the labels alone, "
    "with level lines for no adaptation and for within-corpus training.",
)
say(f"""
    The poster's two speakers gave about {POSTER_BUDGET} clips. With that many, the adaptive SVM compares with no adaptation
    as follows: {by_task(gain)}. The smallest budget with a clear gain is
    {", ".join(f"{budget} labels for {task}" for task, budget in enough.items())}.

    Does the source model still earn its place? On four emotions and with 10 labels, the adaptive SVM is
    {lead(gain(FOUR, 10, baseline="labels-only"))} against the labels alone. With 120 it is
    {lead(gain(FOUR, 120, baseline="labels-only"))}.
""")

# %% [markdown]
# ## From how many speakers?
#
# Recruiting speakers can cost more than labelling clips. So we fix the number of labels, and draw them either from
# two speakers or from all the speakers of the labelling half. TESS and URDU cannot take part: one has too few
# speakers, and most speakers of the other have a single emotion.

# %% tags=["remove-input"]
speakers = recorded("supervised-speakers").query("baseline == 'two speakers'")


def variety(task):
    return row(speakers, task=task, target=MEAN)


show(
    plot_intervals(speakers, value="difference", hue="task"),
    f"Recorded. What the adaptive SVM gains when its {speakers['budget'].iloc[0]} labels come from all speakers of the pool "
    f"and not from two. With four emotions it is on average {lead(variety(FOUR))}.",
    "Paired differences in UAR around zero, with intervals, for three tasks on four corpora and on average.",
)
worth = row(recorded("supervised-speakers"), task=FOUR, target=MEAN, method="two speakers")
say(f"For scale, labels from two speakers put that task {lead(worth)} against no adaptation.")

# %% [markdown]
# ## From acted to natural speech?
#
# The poster compares an acted source with a natural one. We cannot, because URDU, from talk shows, is our only natural
# corpus. We can ask something close: on URDU, does an adapted *acted* model match one that was trained on natural
# speech, namely on the other half of URDU's speakers?

# %% tags=["remove-input"]
natural = curves.query(
    "target == 'urdu' and budget == @POSTER_BUDGET and method in (@UNADAPTED, 'adaptive-svm', @WITHIN)"
)


def against_natural(task):
    return gain(task, baseline=WITHIN, target="urdu")


show(
    plot_intervals(natural, x="task"),
    f"Recorded. On URDU's four emotions the acted model scores {uar(UNADAPTED, target='urdu')}, and "
    f"{uar('adaptive-svm', target='urdu')} after {POSTER_BUDGET} labels; training on natural speech gives {uar(WITHIN, target='urdu')}.",
    "UAR on URDU with wide intervals, for three tasks, without adaptation, adapted, and trained within the corpus.",
)

# %% [markdown]
# The intervals are wide, since URDU's speakers nearly give away their labels and a few of them have most of the clips.
#
# ## Which scheme?


# %% tags=["remove-input"]
def scheme_lead(task):
    return gain(task, method="incremental-svm", baseline="adaptive-svm")


alike = recorded("supervised-alike").query("task == @FOUR and baseline == @UNADAPTED")
say(f"""
    With {POSTER_BUDGET} labels, the incremental SVM against the adaptive one: {by_task(scheme_lead)}.

    Compare that with the effect of the weights. Read literally, the poster draws old and new clips alike, so a few
    dozen labels must compete with all the source's support vectors. On four emotions the incremental SVM is then
    {lead(row(alike, method="incremental-svm"))} against no adaptation, where our weights put it
    {lead(gain(FOUR, method="incremental-svm"))}.
""")

# %% [markdown]
# ## With the poster's features
#
# So far we have used all of Whisper's features. The poster starts from thousands of hand-crafted openSMILE features,
# keeps the 500 that correlate best with the class, and then picks 50 by *correlation-based feature selection* (CFS).
# That greedily adds the feature that gives the $k$ chosen ones the best merit,
#
# $$
# \frac{k\, \bar r_{cf}}{\sqrt{k + k(k-1)\, \bar r_{ff}}},
# $$
#
# where $\bar r_{cf}$ is their mean correlation with the class and $\bar r_{ff}$ with each other. It rewards relevance and
# punishes repetition. We run it on the sources, with openSMILE's ComParE set and with Whisper.

# %% tags=["remove-input"]
selected, selected_paired = recorded("supervised-features"), recorded("supervised-features-paired")
four = selected.query("task == @FOUR and method != 'labels-only'")


def compare_gain(task):
    return row(selected_paired, features="ComParE", selection="CFS", task=task, method="adaptive-svm")


def with_50(features, selection):
    return percent(row(four, features=features, selection=selection, method="adaptive-svm")["uar"])


show(
    plot_intervals(four.assign(fifty_features=four["features"] + ", " + four["selection"]), x="fifty_features"),
    f"Recorded: four emotions, {POSTER_BUDGET} labels, mean of six targets. After adaptation, CFS gives {with_50('ComParE', 'CFS')} on ComParE "
    f"and {with_50('Whisper', 'CFS')} on Whisper; all of Whisper's features gave {uar('adaptive-svm')}.",
    "UAR with intervals before and after adaptation, for 50 ComParE or Whisper features chosen by CFS or at random.",
)
say(f"On ComParE with CFS, the adaptive SVM against no adaptation: {by_task(compare_gain)}.")

# %% [markdown]
# ## Limits
#
# The poster trains on IEMOCAP or SEMAINE, tests on RECOLA, splits real ratings, and uses the 2011 openSMILE set. We
# pool several acted sources, infer arousal and valence from categories, and use Whisper or the later ComParE set. Acted
# extremes are easier to separate than ratings split at their mean, and calling neutral speech "high valence" is a
# convention. Our labels are free of error, and our pools hold every class in fair numbers. Real audio is mostly
# neutral, so a random draw would find fewer emotional clips; [choosing what to label](ensemble-selection.ipynb) is one answer.
#
# ## Exercises
#
# **1.** How much does the weight of the labelled clips matter? Try a range of weights with 40 labels. Why may you not
# keep the best one and report its score?
#
# ```{admonition} Solution
# :class: dropdown
# The cell below runs it. A tiny weight leaves the source model as it was. Once every labelled clip has reached its
# margin, more weight changes nothing. Picking the best row would tune on the test speakers.
# ```

# %% tags=["hide-cell", "solution"]
schemes = {f"weight {weight:g}": AdaptiveSVM(weight=weight) for weight in (0.001, 0.01, 0.1, 1, 10)}
show_table(scores(pooled(run.unadapted(), run.adapted(40, schemes))), "Live. The adaptive SVM with 40 labels.")

# %% [markdown]
# **2.** A colleague loads the source model into Pegasos and runs it on the new clips from $t = 1$. What is left of the source?
#
# ```{admonition} Solution
# :class: dropdown
# Nothing: the first step multiplies $w$ by $1 - 1/1 = 0$. From $t_0 + 1$, the factors telescope, and after $T$ steps the old
# weights remain with the factor $t_0 / (t_0 + T)$. We count the source model as steps already taken, and keep its
# support vectors among the clips.
# ```
#
# ## The answer


# %% tags=["remove-input"]
def similar(comparisons, margin=0.03):
    within = [max(-comparison["low"], comparison["high"]) < margin for comparison in comparisons]
    return "Yes" if all(within) else "In part" if any(within) else "Not shown"


say(f"""
    With {POSTER_BUDGET} labels, four-emotion UAR goes from {uar(UNADAPTED)} to {uar("adaptive-svm")}, where labelling half of the
    corpus gives {uar(WITHIN)}. Three of the poster's claims say that two things are alike. We accept such a claim when the
    whole interval of their difference lies within three points of zero.
""")
claims = [
    (
        "A little labelled data helps significantly",
        f"{POSTER_BUDGET} labels against none: {by_task(gain)}",
        held(*map(gain, TASKS)),
    ),
    (
        "Speaker variety is not a dominant factor",
        f"All speakers against two: {by_task(variety)}",
        similar(map(variety, TASKS)),
    ),
    (
        "An acted source can do as well as a natural one",
        f"On URDU, adapted against within-corpus: {by_task(against_natural)}",
        similar(map(against_natural, TASKS)),
    ),
    (
        "Both schemes perform alike",
        f"Incremental against adaptive: {by_task(scheme_lead)}",
        similar(map(scheme_lead, TASKS)),
    ),
]
say(claim_table(claims))
