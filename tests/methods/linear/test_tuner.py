import numpy as np

from sercomp.methods.linear.tuner import validated_choice

Y, SPEAKER = np.arange(96) % 2, np.arange(96) // 8


def recorder(splits):
    def rehearse(train, held):
        splits.append((train, held))
        return [1 - Y[held], Y[held], Y[held], 0 * Y[held]]

    return rehearse


def test_each_corpus_plays_the_target_and_the_first_of_the_best_wins():
    splits, corpus = [], SPEAKER // 4
    choice, scores = validated_choice([4, 3, 2, 1], recorder(splits), Y, corpus, SPEAKER, 0)
    assert choice == 3
    np.testing.assert_allclose(list(scores.values()), [0, 1, 1, 0.5])
    assert [(set(corpus[train]), set(corpus[held])) for train, held in splits] == [
        ({1, 2}, {0}),
        ({0, 2}, {1}),
        ({0, 1}, {2}),
    ]


def test_one_corpus_holds_out_speakers():
    splits = []
    validated_choice([4, 3, 2, 1], recorder(splits), Y, 0 * Y, SPEAKER, 0)
    ((train, held),) = splits
    assert len(set(SPEAKER[held])) == 3 and not set(SPEAKER[held]) & set(SPEAKER[train])


def test_one_speaker_takes_the_middle_candidate():
    assert validated_choice([4, 3, 2, 1], recorder([]), Y, 0 * Y, 0 * Y, 0) == (2, {})
