"""How often a trial's analysis errs, with simulated agents: `python bench/trial_errors.py`."""

import random

from reflect.learn.trial.effect import analyse

TRIALS = 4000
DESIGNS = [(1, 20), (3, 5), (5, 10), (8, 5), (20, 5), (50, 3)]
# What the lesson adds to the chance of passing a task.
LESSONS = {
    "ignored": lambda rng: 0,
    "±30 points by task": lambda rng: rng.uniform(-0.3, 0.3),
    "+10 points": lambda rng: 0.1,
    "+30 points": lambda rng: 0.3,
}


def share_with_an_effect(tasks, repeats, lift):
    rng = random.Random(0)

    def task():
        chance, added = rng.uniform(0.3, 0.7), lift(rng)
        return [(rng.random() < chance + added, rng.random() < chance) for _ in range(repeats)]

    verdicts = [analyse([task() for _ in range(tasks)]).verdict for _ in range(TRIALS)]
    return 1 - verdicts.count("no detectable effect") / TRIALS


if __name__ == "__main__":
    print(f"Share of {TRIALS} trials that report an effect\n\n| Tasks × repeats | {' | '.join(LESSONS)} |")
    print("|---" * (len(LESSONS) + 1) + "|")
    for tasks, repeats in DESIGNS:
        shares = [f"{share_with_an_effect(tasks, repeats, lift):.1%}" for lift in LESSONS.values()]
        print(f"| {tasks} × {repeats} | {' | '.join(shares)} |")
