"""A trained policy, and the record of how it came to be."""

from dataclasses import dataclass

from leadline_trajectory.core.evaluation import Evaluation
from leadline_trajectory.core.network import QNetwork
from leadline_trajectory.core.recipes import Method, Recipe


@dataclass(frozen=True)
class LearningPoint:
    episodes: int
    cpu_s: float
    mean_reward: float
    loss: float
    exploration: float
    closed_share: float


@dataclass(frozen=True)
class Policy:
    method: Method
    network: QNetwork
    seed: int
    episodes: int
    evaluation: Evaluation


@dataclass(frozen=True)
class TrainingRun:
    policy: Policy
    recipe: Recipe
    curve: list[LearningPoint]
