"""Trains a policy: learn, keep the checkpoint that closes best, and evaluate it on fresh cases."""

import time
from collections.abc import Callable

import numpy as np

from leadline_trajectory.core.ddqn import learn
from leadline_trajectory.core.environments import PaperFleet, SteeringFleet
from leadline_trajectory.core.evaluation import examiner
from leadline_trajectory.core.policy import LearningPoint, Policy, TrainingRun
from leadline_trajectory.core.recipes import RECIPES, Method

# The fleet, and the cases for choosing a checkpoint and for evaluating it.
_TASKS: dict[Method, tuple[type[SteeringFleet | PaperFleet], int, int]] = {
    Method.OPTIMAL: (SteeringFleet, 300, 1000),
    Method.PAPER: (PaperFleet, 60, 200),
}


def train(method: Method, seed: int, episodes: int, report: Callable[[LearningPoint], None]) -> TrainingRun:
    started_s = time.process_time()
    recipe = RECIPES[method].lasting(episodes)
    fleet, validation_cases, evaluation_cases = _TASKS[method]
    validate = examiner(method, np.random.default_rng([seed, 2]), validation_cases)
    curve, candidates = [], []
    for checkpoint in learn(fleet(recipe.ships), recipe, seed):
        score = validate(checkpoint.network)
        candidates.append((score, checkpoint.network))
        point = LearningPoint(
            checkpoint.episodes,
            time.process_time() - started_s,
            checkpoint.mean_reward,
            checkpoint.loss,
            checkpoint.exploration,
            score.closed_share,
        )
        curve.append(point)
        report(point)
    _, network = min(candidates, key=lambda pair: (-pair[0].closed_share, pair[0].worst_closure_m))
    evaluation = examiner(method, np.random.default_rng([seed, 3]), evaluation_cases)(network)
    return TrainingRun(Policy(method, network, seed, episodes, evaluation), recipe, curve)
