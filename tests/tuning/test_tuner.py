import numpy as np
import pytest
from hypothesis import given

from tests.strategies import seeds
from tree2str.tuning import maxent
from tree2str.tuning.candidates import Candidates, Texts
from tree2str.tuning.mert import line_search
from tree2str.tuning.metrics import METRICS
from tree2str.tuning.pool import Pool
from tree2str.tuning.tuner import TuningSettings, tune

REFERENCE = list("abcdefgh")


@given(seeds)
def test_line_search_finds_the_best_point_on_the_line(seed):
    random, metric = np.random.default_rng(seed), METRICS["ribes"]
    lists = [
        np.column_stack([random.normal(size=(4, 2)), random.random(4), np.ones(4)])
        for _ in range(3)
    ]
    pool = Pool.of([rows.astype(np.float32) for rows in lists], 2)
    weights, direction = random.normal(size=(2, 2))
    heights, slopes = pool.scores(weights), pool.scores(direction)
    crossings = [
        (heights[a] - heights[b]) / (slopes[b] - slopes[a]) for a in range(12) for b in range(a)
    ]
    points = [point + side for point in crossings for side in (-1e-6, 1e-6) if abs(point) < 3] + [0]
    best = max(metric.score(pool.total(weights + point * direction)) for point in points)
    distance, score = line_search(pool, metric, weights, direction, -3.0, 3.0)
    assert score == pytest.approx(best)
    assert metric.score(pool.total(weights + distance * direction)) == pytest.approx(best)


@given(seeds)
def test_maxent_steps_end_at_a_maximum_of_the_penalised_likelihood(seed):
    random, starts = np.random.default_rng(seed), np.array([0, 4, 5, 12])
    rows = 5 * random.normal(size=(12, 3)).astype(np.float32)
    gains, defaults = random.normal(size=12), random.normal(size=3)

    def model(weights):
        odds = np.split(np.exp(maxent.SHARPNESS * rows @ weights), starts[1:-1])
        return np.concatenate([own / own.sum() for own in odds])

    def objective(weights):
        likelihoods = np.add.reduceat(model(weights) * np.exp(gains), starts[:-1])
        penalty = ((weights - defaults) ** 2).sum() / (2 * maxent.DEVIATION**2)
        return np.log(likelihoods).sum() - penalty

    weights = np.zeros(3)
    for _ in range(30):
        weights = weights + maxent.newton_step(
            starts, rows, model(weights), gains, weights - defaults
        )
    for change in np.vstack([np.eye(3), -np.eye(3)]):
        assert objective(weights + 1e-3 * change) < objective(weights)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ribes", "bleu+chrf"])
def test_maxent_leaves_bad_defaults_as_far_as_the_dev_set_is_large(metric):
    start, settings = np.array([-1.0, 2]), TuningSettings(metric, "maxent", rounds=1)
    small, large = (tune(decoder(n), [[REFERENCE]] * n, start, settings) for n in (10, 400))
    assert np.abs(small.weights - start).max() < 0.5
    assert large.scores[0] < 70 and large.scores[1] > 90


def test_maxent_gives_the_default_to_a_weight_that_dev_says_nothing_of():
    def decode(weights, count):
        for texts, features in decoder()(weights[:2], count):
            yield Candidates(texts, np.column_stack([features, np.ones(len(features))]))

    start, defaults = np.array([-1.0, 2, 7]), np.array([0.0, 0, 3])
    tuned = tune(decode, [[REFERENCE]] * 30, start, TuningSettings(optimizer="maxent"), defaults)
    assert tuned.weights[0] > 0 and tuned.weights[2] == pytest.approx(3)


def decoder(sentences=30):
    """Feature 0 knows how much of a candidate is in order, and feature 1 is noise."""
    random = np.random.default_rng(0)
    texts = [REFERENCE[:kept] + REFERENCE[kept:][::-1] for kept in range(8)]
    lists = [np.column_stack([np.arange(8.0), random.normal(size=8)]) for _ in range(sentences)]

    def decode(weights, count):
        for features in lists:
            order = np.argsort(-features @ weights)[:count]
            yield Candidates(Texts.of([texts[index] for index in order]), features[order])

    return decode


@pytest.mark.parametrize("optimizer", ["mira", "mert"])
@pytest.mark.parametrize("metric", ["bleu", "chrf", "ribes", "bleu+chrf"])
def test_tuning_finds_the_useful_feature_and_repeats(metric, optimizer):
    settings = TuningSettings(metric, optimizer)
    one, other = (
        tune(decoder(), [[REFERENCE]] * 30, np.array([-1.0, 2]), settings) for _ in range(2)
    )
    assert one.scores[0] < 70 and max(one.scores) > 95
    assert one.weights.tolist() == other.weights.tolist()


def test_weights_that_decode_worse_are_not_kept():
    start, honest = np.array([0.2, 1]), decoder()

    def treacherous(weights, count):
        return honest(weights if weights is start else np.array([-1.0, 0]), count)

    tuned = tune(treacherous, [[REFERENCE]] * 30, start, TuningSettings())
    assert tuned.weights is start and tuned.scores[-1] < tuned.scores[0]


def test_tuning_for_chrf_does_not_pad_the_output():
    """Padding that happens to hold the missing word has the higher chrF."""
    reference, plain = ["the", "king", "buys", "a", "book"], ["the", "king", "buys", "a", "pear"]
    texts = Texts.of([plain, [*plain, "or", "book"]])
    chrf = METRICS["chrf"]
    assert np.diff(chrf.score(chrf.statistics(texts, [reference]))) > 0

    def decode(weights, _):
        order = np.array([1, 0] if weights[0] > 0 else [0, 1])
        ranked = Texts(texts.words.take(order), texts.spellings)
        return [Candidates(ranked, order[:, None].astype(float))]

    tuned = tune(decode, [[reference]], np.array([0.001]), TuningSettings("chrf"))
    assert tuned.weights[0] <= 0
