# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The reject option
#
# **Can a recogniser tell when it is likely to be wrong, and does it still know on another corpus?**
#
# Every classifier so far has had to answer every clip. Many uses do not need that. A system that sorts recordings
# can pass the doubtful ones to a person, or wait for the next sentence. {cite:t}`sridhar2019` give a network this
# *reject option*, and set its threshold with a method that comes with a guarantee. We test their claims within one
# corpus, as they did, and then take the guarantee somewhere it was never meant to go.
#
# ```{admonition} You will learn
# :class: tip
# - to trade coverage for risk with a threshold;
# - to derive a guaranteed risk from calibration clips;
# - to say why the guarantee ends at the corpus's edge.
# ```

# %% tags=["parameters"]
profile = "quick"
seeds = None
risks = [0.15, 0.02]

# %% tags=["hide-input"]
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

import sercomp
from sercomp.book.claims import claim_table, held
from sercomp.book.explorer import explore
from sercomp.book.page import begin, percent, row, say, show, show_table
from sercomp.book.plots.curves import plot_coverage_panels
from sercomp.book.plots.diagnostics import plot_guarantee
from sercomp.book.plots.toys import plot_rejected_regions
from sercomp.book.records import recorded
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.methods.rejection import CRITERIA, RejectOption, risk_bound, sgr_threshold
from sercomp.report.figures import new_axes
from sercomp.studies.verdict.reject_option import (
    CALIBRATION,
    HOME,
    answer_folds,
    as_heard,
    simulate_guarantee,
)

seeds = begin(profile, seeds)

# %% [markdown]
# ## Two kinds of confidence
#
# A classifier with a softmax gives each class a probability. The poster's first criterion, `top`, takes the largest
# as its confidence. The second, `margin`, takes the gap between the two largest. A clip is accepted when its
# confidence reaches a threshold. `RejectOption` wraps any classifier that gives probabilities; here it is a logistic
# regression on made-up points.

# %%
X, codes = make_blobs(1600, centers=[(1.3, 1.3), (-1.3, 1.3), (-1.3, -1.3), (1.3, -1.3)], random_state=0)
y = np.array(FOUR_EMOTIONS)[codes]
models = [RejectOption(LogisticRegression(), criterion, coverage=0.75).fit(X, y) for criterion in CRITERIA]

# %% tags=["remove-input"]
show(
    plot_rejected_regions(models, X, y),
    "Live, on made-up points. Both criteria abstain in the grey bands between classes, and neither abstains far from all "
    "the data. Access: none.",
    "Two scatter plots of four overlapping classes, each with a grey cross along the boundaries between them.",
)

# %% [markdown]
# Look at the corners. A point far from everything that the classifier has seen is accepted with great confidence.
# Confidence measures distance from the *boundary*, not from the training data. We will meet this again.
#
# Two numbers describe such a classifier. *Coverage* is the share of clips that it accepts, and *risk* is the share
# of errors among those. Raising the threshold gives up coverage in the hope of less risk.
#
# ## Choosing the threshold
#
# The threshold is set on *calibration* speakers, who took no part in training. One rule takes the best macro-F1. Left
# alone, that would keep a handful of easy clips, so we require a coverage of 75%. The other rule is *selection with
# guaranteed risk* (SGR). If $e$ of $n$ accepted clips are wrong, the true risk could still be well above $e/n$. SGR uses the
# highest risk $b$ under which so few errors are still plausible:
#
# $$
# \sum_{j=0}^{e} \binom{n}{j}\, b^j (1-b)^{n-j} = \frac{\delta}{k}.
# $$
#
# ```{admonition} Algorithm: selection with guaranteed risk
# :class: note
# 1. Sort the $m$ calibration clips by confidence. Choose the risk $r^*$ and the chance of failure $\delta$.
# 2. Try the middle confidence as the threshold. Count $n$ and $e$, with every clip that ties, and solve for $b$.
# 3. If $b < r^*$, remember this threshold and search the lower half. Otherwise search the upper half.
# 4. Stop after $k = \lceil \log_2 m \rceil$ tries. Return the last threshold remembered, or say "unattainable".
# ```
#
# Each try may mislead with chance $\delta / k$, so all are sound with chance $1 - \delta$. We can check that in a simulation where the
# true risk is known and is never below 5%. The rival is a *trusting* threshold, the lowest at which $e/n \le r^*$.

# %%
simulated = simulate_guarantee(repeats=1000, delta=0.05)


# %% tags=["remove-input"]
def in_percent(table, *columns):
    return table.assign(**{name: table[name].map(percent).replace("nan%", "–") for name in columns})


show_table(
    in_percent(simulated.drop(columns=["delta", "repeats"]), "asked", "unattainable", "exceeded", "coverage"),
    f"Live, simulated {simulated['repeats'][0]:,} times. SGR exceeds the risk asked for in at most "
    f"{percent(simulated.groupby('rule')['exceeded'].max()['sgr'])} of the runs, where δ allows "
    f"{percent(simulated['delta'][0])}. It pays in coverage, and sometimes gives up on a risk that more clips would have proved.",
)

# %% [markdown]
# ## Within one corpus
#
# The poster's network has two hidden layers of 1,024 ReLU units and is trained with Adam. It learns from *hard* labels,
# the emotion that most listeners chose, or from *soft* labels, the shares of their votes. CREMA-D has such votes, from
# listeners who heard the voice and saw no face. We keep the clips on which angry, happy, neutral, sad or disgusted won
# outright. Training, calibration and test speakers are all different people.

# %%
heard = as_heard(sercomp.load_features("cremad", QUICK_ENCODER, emotions=None))
answers = answer_folds(heard, folds=min(seeds, 5), soft=True)

calibration = answers.query("role == @CALIBRATION and seed == 0")
wrong = calibration["predicted"] != calibration["emotion"]
for risk in risks:
    print(f"Risk {risk:.0%}: {sgr_threshold(calibration['top'], wrong, risk)}")

# %% [markdown]
# "Unattainable" is a proper answer: these clips cannot show that any threshold is so safe. Move the threshold yourself, on the test speakers.

# %% tags=["remove-input"]
tested = answers.query("role == @HOME")
levels = np.unique(tested["top"].quantile(np.linspace(0, 0.98, 50)).round(3))


def accepting(threshold):
    kept = tested[tested["top"] >= threshold]
    coverage, risk = len(kept) / len(tested), (kept["predicted"] != kept["emotion"]).mean()
    return (
        100 * coverage,
        100 * risk,
        f"It answers {len(kept)} of {len(tested)} clips, and {percent(risk)} of its answers are wrong.",
    )


axes = new_axes(7, 3.2)
axes.plot(*zip(*(accepting(level)[:2] for level in levels), strict=True))
axes.set(xlabel="Coverage (%)", ylabel="Risk (%)", ylim=(0, None))
explore(
    axes,
    {"Threshold": levels},
    levels[:1],
    accepting,
    "Live, on CREMA-D's test speakers. A higher threshold answers fewer clips and makes fewer errors among them.",
    "Risk against coverage. The curve rises from left to right, and a ring marks the chosen threshold.",
)

# %% [markdown]
# The recorded study repeats
# this for five folds of speakers, so that every clip is tested once. It adds CREMA-D labelled by what the actor was
# asked to portray, and the eight acted emotions of RAVDESS, which has no votes and so no soft labels.

# %% tags=["remove-input"]
curves, thresholds = recorded("reject-curves"), recorded("reject-thresholds")
HARD, SOFT, ACTED, EIGHT = curves["task"].unique()


def at(task, measure, coverage=0.75, criterion="top"):
    return row(curves, task=task, measure=measure, coverage=coverage, criterion=criterion)


def change(result):
    return f"{result['value']:+.1%} ({result['low']:+.1%} to {result['high']:+.1%})".replace("-", "−")


def score(*where, **more):
    return percent(at(*where, **more)["value"])


show(
    plot_coverage_panels(curves),
    f"Recorded. Rejecting a quarter of the clips takes the risk from {score(SOFT, 'risk', 1)} to {score(SOFT, 'risk')} with soft "
    f"labels, and from {score(EIGHT, 'risk', 1)} to {score(EIGHT, 'risk')} with eight classes. Bands are 95% intervals over speakers.",
    "Risk and macro-F1 against coverage for four tasks. The two criteria lie close together, and random rejection is flat.",
)
say(f"""
    At 75% coverage the relative gain in macro-F1, with its 95% interval, is {change(at(HARD, "f1_gain"))} for hard labels,
    {change(at(SOFT, "f1_gain"))} for soft labels, {change(at(ACTED, "f1_gain"))} for the five acted emotions and
    {change(at(EIGHT, "f1_gain"))} for eight. Before any rejection, soft labels give a macro-F1 of {score(SOFT, "macro_f1", 1)} and hard labels
    {score(HARD, "macro_f1", 1)}. Listeners call {percent(np.mean(heard.y == "neutral"))} of these clips neutral, so risk mostly follows that class,
    while macro-F1 gives the rare ones an equal say.
""")

# %% [markdown]
# Those curves rank the test clips after the fact. In use, the threshold has to be fixed beforehand. The table applies
# each fold's own thresholds, with the poster's $\delta = 10^{-4}$, to its test speakers.


# %% tags=["remove-input"]
def points_table(table):
    shown = table[["rule", "asked", "access", "attained", "exceeded", "coverage", "macro_f1", "risk", "low", "high"]]
    return in_percent(
        shown.assign(exceeded=shown["exceeded"].where(shown["rule"] == "sgr")), "asked", "coverage", "risk"
    )


by_sgr = thresholds.query("rule == 'sgr'")
show_table(
    points_table(thresholds.query("task == @SOFT")),
    "Recorded, five classes with soft labels. Attained and exceeded count folds out of five; the interval is the risk's. Over all "
    f"four tasks, {by_sgr['exceeded'].sum()} of SGR's {by_sgr['attained'].sum()} thresholds went over their risk on the test speakers.",
)

# %% [markdown]
# ## Do listeners doubt the same clips?
#
# Fleiss' kappa is $(P - P_e) / (1 - P_e)$, where $P$ is the share of pairs of listeners who agree on a clip and $P_e$ is
# what chance would give. If the network rejects clips that are truly ambiguous, kappa should be lower among them.

# %% tags=["remove-input"]
agreement = recorded("reject-agreement")
agreed = row(agreement, task=SOFT, coverage=0.75)
kappas = agreement.assign(**{name: 100 * agreement[name] for name in ("accepted", "rejected")})
show_table(
    in_percent(kappas, "coverage"),
    f"Recorded. Fleiss' kappa, times 100. With soft labels and 75% coverage it is {100 * agreed['accepted']:.0f} among accepted "
    f"clips and {100 * agreed['rejected']:.0f} among rejected ones.",
)

# %% [markdown]
# ## On another corpus
#
# SGR's proof has one assumption: calibration clips and later clips are drawn from the same population. A new corpus
# breaks it. We train and calibrate on four acted emotions, keep the threshold, and carry it to other corpora.

# %% tags=["remove-input"]
guarantee, asked = recorded("reject-guarantee").query("rule == 'sgr'"), 0.15
carried = guarantee.query("asked == @asked")
at_home, abroad = guarantee.query("target == @HOME"), guarantee.query("target != @HOME")
worst = carried.loc[carried["risk"].idxmax()]
show(
    plot_guarantee(carried),
    f"Recorded. Asked for a risk of {asked:.0%}, the network trained on {worst['sources']} makes {percent(worst['risk'])} errors on "
    f"the clips of {worst['target']} that it accepts. Lines are 95% intervals over speakers; TESS has too few for one.",
    "The error rate among accepted clips on new source speakers and on each other corpus, against a dashed line at the risk asked for.",
)
say(f"""
    Over all the risks that we asked for, {at_home["exceeded"].sum()} of {at_home["attained"].sum()} thresholds went over their risk on
    new speakers of the sources. On other corpora, {abroad["exceeded"].sum()} of {abroad["attained"].sum()} did. The network gives no
    reliable warning: on {worst["target"]} it still accepts {percent(worst["coverage"])} of the clips.
""")

# %% [markdown]
# This is the corner of the first figure. A new studio can move clips *away* from a boundary on its wrong side, and the
# network grows surer as it grows worse. To get the guarantee back, label clips of the new corpus and calibrate on those.
#
# ## Limits
#
# The poster uses natural speech from MSP-Podcast, with votes for all eight classes. Our speech is acted, our eight classes
# are other ones, and its training schedule is not given, so ours is a guess. Even within a corpus the bound is not
# exact: clips of one speaker are not independent, and few calibration speakers can mislead. Kappa depends on the shares of the
# classes, which rejection changes. A reject option may also silence some speakers far more than others; check that before you
# use one. Last, the poster used ComParE features, and we used Whisper's. One recorded run compares them.

# %% tags=["remove-input"]
compared = recorded("reject-compare").query("criterion == 'top'")
wide = compared.pivot(index=["features", "access", "coverage"], columns="measure", values="value").reset_index()
compare_gain = row(compared, features="ComParE", coverage=0.75, measure="f1_gain")
show_table(
    in_percent(wide[["features", "access", "coverage", "risk", "macro_f1"]], "coverage", "risk").rename_axis(
        columns=None
    ),
    f"Recorded, on {compared['clips'].iloc[0]:,} of CREMA-D's benchmark clips, with four emotions and soft labels. On ComParE, "
    f"75% coverage changes macro-F1 by a relative {change(compare_gain)}.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Your classifier makes no error at all on the clips that it accepts. With $\delta / k = 10^{-5}$, how many must it accept
# before SGR certifies a risk of 5%?
#
# ```{admonition} Solution
# :class: dropdown
# With $e = 0$ the sum has one term, so $(1 - b)^n = \delta / k$ and $n = \ln(\delta / k) / \ln(1 - b)$. The cell below finds the same by search.
# ```

# %% tags=["hide-cell", "solution"]
next(n for n in range(1, 1000) if risk_bound(0, n, 1e-5) < 0.05)

# %% [markdown]
# **2.** Keep the more confident half of the live run's test clips. Which emotions does the network give up?
#
# ```{admonition} Solution
# :class: dropdown
# Group the accepted clips by emotion, as below. One threshold for all classes does not give them equal coverage, so a
# falling risk can hide a class that is no longer served.
# ```

# %% tags=["hide-cell", "solution"]
(tested["top"] > tested["top"].median()).groupby(tested["emotion"]).mean().round(2).to_frame("coverage")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
say(f"""
    Within a corpus, yes: confidence sorts right answers from wrong ones. On another corpus the guarantee is gone, and a
    threshold set for a risk of {asked:.0%} gave as much as {percent(worst["risk"])}.
""")
gains = {task: at(task, "f1_gain") for task in (HARD, SOFT, ACTED, EIGHT)}
by_chance = [at(task, "f1_gain", criterion="random") for task in gains]
best_five = max((HARD, SOFT, ACTED), key=lambda task: gains[task]["value"])
claims = [
    (
        "Rejection raises F1",
        "At 75% coverage: " + "; ".join(f"{task}, {change(gain)}" for task, gain in gains.items()),
        held(*gains.values()),
    ),
    (
        "By up to 25.7% for five classes and 20.6% for eight",
        f"At best {gains[best_five]['value']:.1%} and {gains[EIGHT]['value']:.1%}",
        "No" if gains[best_five]["high"] < 0.257 and gains[EIGHT]["high"] < 0.206 else "Not ruled out",
    ),
    (
        "Random rejection does not help",
        f"At best {change(max(by_chance, key=lambda gain: gain['value']))}",
        "Yes" if held(*by_chance) in ("No", "Not shown") else "In part",
    ),
    (
        "Listeners agree less on rejected clips",
        f"Kappa {agreed['rejected']:.2f} against {agreed['accepted']:.2f}, with soft labels at 75% coverage",
        held(*(result for _, result in agreement.iterrows())),
    ),
    (
        "SGR keeps the risk under its target (claimed within a corpus)",
        f"Exceeded by {by_sgr['exceeded'].sum() + at_home['exceeded'].sum()} of {by_sgr['attained'].sum() + at_home['attained'].sum()} thresholds "
        f"on new speakers, and in {abroad['exceeded'].sum()} of {abroad['attained'].sum()} tests on other corpora",
        "In part" if by_sgr["exceeded"].any() or at_home["exceeded"].any() else "Yes",
    ),
]
say(claim_table(claims))
