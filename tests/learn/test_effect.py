import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.learn.trial.effect import analyse

WIN, LOSS, BOTH = (True, False), (False, True), (True, True)
TRIALS = 1000


def simulated(tasks, repeats, lift):
    """Trials of an agent whose chance differs by task, and to which the lesson adds `lift(rng)` on each."""
    rng = random.Random(f"{tasks} {repeats}")

    def task():
        chance, added = rng.uniform(0.3, 0.7), lift(rng)
        return [(rng.random() < chance + added, rng.random() < chance) for _ in range(repeats)]

    return [analyse([task() for _ in range(tasks)]) for _ in range(TRIALS)]


def alarms(effects):
    return sum(effect.verdict != "no detectable effect" for effect in effects) / len(effects)


@pytest.mark.parametrize(("tasks", "repeats"), [(1, 1), (1, 20), (3, 3), (5, 10), (8, 1), (8, 5), (30, 3)])
def test_an_agent_that_ignores_the_lesson_rarely_raises_an_alarm(tasks, repeats):
    assert alarms(simulated(tasks, repeats, lambda rng: 0)) <= 0.05


def test_a_lesson_that_helps_as_many_tasks_as_it_hurts_is_not_said_to_transfer():
    assert alarms(simulated(10, 20, lambda rng: rng.uniform(-0.3, 0.3))) <= 0.06


@pytest.mark.parametrize(("tasks", "repeats"), [(5, 10), (20, 5)])
def test_a_real_effect_is_found_and_the_interval_covers_it(tasks, repeats):
    effects = simulated(tasks, repeats, lambda rng: 0.3)
    assert sum(effect.verdict == "helps" for effect in effects) >= 0.8 * TRIALS
    assert sum(effect.interval[0] <= 0.3 <= effect.interval[1] for effect in effects) >= 0.93 * TRIALS


def test_five_wins_are_not_enough_and_six_are():
    assert [analyse([[WIN] * pairs]).verdict for pairs in (5, 6)] == ["no detectable effect", "helps"]
    assert analyse([[LOSS] * 6]).verdict == "hurts"


def test_help_on_one_task_of_many_is_no_transfer():
    effect = analyse([[WIN] * 20] + [[BOTH] * 20] * 9)
    assert (effect.unit, effect.verdict) == ("task", "no detectable effect")
    # 0.1 ± 2.262 × 0.1, where 2.262 is Student's quantile for nine degrees of freedom
    assert effect.interval == pytest.approx((-0.126, 0.326), abs=0.0015)


@given(
    st.lists(
        st.lists(st.tuples(st.booleans(), st.booleans()), min_size=3, max_size=3), min_size=1, max_size=12
    )
)
def test_the_interval_has_width_holds_the_difference_and_agrees_with_the_verdict(tasks):
    effect = analyse(tasks)
    low, high = effect.interval
    assert -1 <= low <= effect.difference <= high <= 1
    assert low < high
    assert (effect.verdict == "no detectable effect") == (low <= 0 <= high)
