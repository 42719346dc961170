# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Limits and ethics
#
# **The recogniser says "angry". What may you conclude about the person?**
#
# Every score in this book measures agreement with a label, on clips that were mostly made to order. A decision about a person needs much more than that. This chapter follows
# one answer of the model back to what it rests on, and then turns to what licences and the law allow.
#
# ```{admonition} You will learn
# :class: tip
# - to say what an emotion label is evidence of;
# - to work out how many alarms are false when an emotion is rare;
# - to name the questions to settle before any use on people.
# ```

# %% tags=["parameters"]
profile = "quick"
sources = ["emodb", "ravdess", "tess", "nemo"]
emotion = "angry"

# %% tags=["hide-input"]
import numpy as np

import sercomp
from sercomp.book.page import begin, percent, points, say, show, show_table
from sercomp.book.records import recorded
from sercomp.evaluation.statistics import uar_with_interval
from sercomp.features.encoder import QUICK_ENCODER
from sercomp.report.figures import new_axes

_ = begin(profile)

# %% [markdown]
# ## A performance, not a feeling
#
# In five of our six corpora the label is an instruction to an actor. Nobody knows what the actor felt, and it may well have been boredom with the tenth take. So at its very
# best the model recognises *how people in these studios portray* an emotion. Between that and a person's state lie several steps that we have not tested. People feel things
# without showing them, and show things without feeling them. A voice can be loud from joy, deafness or a noisy street, and flat from tiredness or illness. And the model must
# choose among four words, also for someone who is frightened, amused or nothing in particular.
#
# CREMA-D lets us take the first of those steps, from what was meant to what was heard.

# %%
clips = sercomp.load_features("cremad", QUICK_ENCODER)
said = sercomp.evaluate(sources, clips, "recommended", encoder=QUICK_ENCODER, seeds=1, measure_gap=False).predictions
votes = clips.clips.filter(like="votes_").rename(columns=lambda name: name.removeprefix("votes_"))
heard = votes.idxmax(axis=1)

# %% tags=["remove-input"]
scores = recorded("recipes").query("method == 'recommended'").set_index("target")["uar"]
say(f"""
    On this corpus, which it has never met, the model names the acted emotion for {percent((said["predicted"] == clips.y).mean())} of the clips. It names the emotion that most
    listeners heard for {percent((said["predicted"] == heard).mean())}. The listeners themselves, with six emotions to choose from, agree with the instruction for
    {percent((heard == clips.y).mean())}. Which of the three is right? Nothing in the data can say. On URDU, our only speech that nobody staged, the same recipe reaches a UAR of
    {percent(scores["urdu"])}, against {percent(scores.drop(["urdu", "mean"]).mean())} on the acted corpora.
""")

# %% [markdown]
# ## Most alarms are false
#
# UAR pretends that all emotions are equally common. In daily life strong emotion is rare. Suppose that a share $\pi$ of the clips is angry, that the model finds a share $r$ of
# those, and that it calls a share $f$ of the others angry too. By Bayes' rule, an alarm is right with the probability
#
# $$
# \frac{\pi\, r}{\pi\, r + (1 - \pi)\, f} .
# $$

# %%
is_alarm = said["predicted"] == emotion
found, false = is_alarm[said["emotion"] == emotion].mean(), is_alarm[said["emotion"] != emotion].mean()


def precision(share):
    return share * found / (share * found + (1 - share) * false)


# %% tags=["remove-input"]
shares = np.geomspace(0.002, 0.25)
axes = new_axes(height=3)
axes.plot(100 * shares, 100 * precision(shares))
axes.set(xscale="log", xlabel=f"Clips that really are {emotion} (%)", ylabel="Alarms that are right (%)", ylim=(0, 100))
axes.xaxis.set_major_formatter("{x:g}")
show(
    axes,
    f"Live, with the error rates measured on CREMA-D, access none. When one clip in four is {emotion}, {percent(precision(0.25))} of the alarms are right. When one in a hundred is, {percent(precision(0.01))} are.",
    "The share of right alarms against how common the emotion is. It falls towards zero as the emotion gets rarer.",
)

# %% [markdown]
# The model is the same at both ends of that curve. It also assumes that the error rates carry over to your speech, and this whole book says that they do not.
#
# ## The errors fall on particular people
#
# If errors were spread like rain, they would average out over a person's many clips. They are not. Some voices are misread again and again.

# %% tags=["remove-input"]
innocent = said[said["emotion"] != emotion].assign(alarm=is_alarm)
by_speaker = innocent.groupby("speaker")["alarm"].mean()
genders = (
    said.groupby("gender")
    .apply(uar_with_interval)
    .assign(**{f"falsely {emotion}": innocent.groupby("gender")["alarm"].mean().map(percent)})
)
show_table(genders, "Live, on CREMA-D, access none. Scores and false alarms by the speaker's gender.")
say(f"""
    Women and men differ by {points(np.ptp(genders["uar"]))} of UAR here. Individuals differ much more: the share of a speaker's other clips that are called {emotion} runs from
    {percent(by_speaker.min())} to {percent(by_speaker.max())}. Ranking people by such a model would largely rank their voices. We have [measured](nuisance.ipynb) gender, speaker and
    sentence. We have not measured age, accent, dialect, disability, or any language beyond four.
""")

# %% [markdown]
# ## Licences and privacy
#
# The code is under the MIT licence. The data are not. RAVDESS, TESS, nEMO and EmotionTTS exclude commercial use, so we offer the feature pack and the default model for non-commercial use only.
# RAVDESS, nEMO and EmotionTTS also ask that what you derive from them be shared on the same terms, and all the packed corpora ask for credit. URDU is for research, and may not be passed on.
# Read the [publishers' own terms](corpora.ipynb) before you rely on this summary.
#
# Features are not anonymous: [a probe names the speaker](nuisance.ipynb) from them. Treat your feature cache as you treat the recordings. sercomp sends neither anywhere, unless you give it
# a cluster to run on.
#
# ## The law
#
# In the European Union, Article 5(1)(f) of the AI Act prohibits using AI to infer people's emotions from biometric data in workplaces and educational institutions, except for medical or
# safety reasons. Emotion recognition that is not prohibited counts as high-risk. The Act's own reasons include limited reliability and limited generalisability {cite:p}`fpf`, which is
# to say the subject of this book. So do not point this model at employees, applicants or students. Data protection law applies to the recordings as well, and other countries have their
# own rules. This is a pointer, not legal advice.
#
# ```{admonition} Before any use on people
# :class: warning
# 1. Name the decision that the answer feeds, and who bears the cost of a wrong one.
# 2. Check that it is lawful, and that the speakers know and agree.
# 3. [Measure on your own labelled speech](own-corpus.ipynb), with each emotion as common as it really is.
# 4. Look at the worst-served speakers and groups, not only at the mean.
# 5. Let the model [abstain](reject-option.ipynb), and let a person overrule it.
# ```
#
# Uses that describe a *collection* are easier to defend than uses that judge a person: finding the lively passages of an archive for someone to listen to, or checking that a speech
# synthesiser's "sad" voice differs from its neutral one.
#
# ## Exercises
#
# **1.** How common must the emotion be before half of the alarms are right?
#
# ```{admonition} Solution
# :class: dropdown
# Half are right when $\pi r = (1 - \pi) f$, that is when $\pi = f / (r + f)$.
# ```

# %% tags=["hide-cell", "solution"]
print(percent(false / (found + false)))

# %% [markdown]
# **2.** A manager proposes to average over many clips for each person, "so that the errors cancel". Split each speaker's clips in two, and see whether false alarms in one half predict
# those in the other.
#
# ```{admonition} Solution
# :class: dropdown
# If the errors were independent, the correlation would be near zero. It is not, so averaging only measures each person's bias more exactly.
# ```

# %% tags=["hide-cell", "solution"]
halves = (
    innocent.groupby(["speaker", np.random.default_rng(0).integers(2, size=len(innocent))])["alarm"].mean().unstack()
)
print(f"Correlation between the halves: {halves[0].corr(halves[1]):.2f}")

# %% [markdown]
# ## The answer
#
# That this clip resembles the clips in which some actors were asked to sound angry. That can be a useful hint about a recording. It is weak evidence about a feeling, and no ground for a
# decision about a person.
