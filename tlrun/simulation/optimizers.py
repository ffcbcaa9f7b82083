"""The update rules of Eqs. 7 to 9. Each `step` turns a gradient into what to subtract from the parameters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

LEARNING_RATE = 0.001


class Optimizer(Protocol):
    def step(self, gradient: np.ndarray) -> np.ndarray: ...


class SGD:
    def step(self, gradient: np.ndarray) -> np.ndarray:
        return LEARNING_RATE * gradient


@dataclass
class RMSprop:
    as_printed: bool
    beta: float = 0.9
    epsilon: float = 1e-6
    square: np.ndarray | float = 0.0

    def step(self, gradient: np.ndarray) -> np.ndarray:
        self.square = self.beta * self.square + (1 - self.beta) * gradient**2
        # Eq. 8 has epsilon in a subscript under the root. The nearest reading that can be computed leaves it there.
        scale = np.sqrt(self.square + self.epsilon) if self.as_printed else np.sqrt(self.square) + self.epsilon
        return LEARNING_RATE * gradient / scale


@dataclass
class Adam:
    """The constants are the usual ones, since the paper only cites them."""

    as_printed: bool
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    mean: np.ndarray | float = 0.0
    square: np.ndarray | float = 0.0
    steps: int = 0

    def step(self, gradient: np.ndarray) -> np.ndarray:
        self.steps += 1
        self.mean = self.beta1 * self.mean + (1 - self.beta1) * gradient
        self.square = self.beta2 * self.square + (1 - self.beta2) * gradient**2
        exponent = 1 if self.as_printed else self.steps  # Eq. 9 has none, so its correction never fades
        scale = np.sqrt(self.square / (1 - self.beta2**exponent)) + self.epsilon
        return LEARNING_RATE / (1 - self.beta1**exponent) * self.mean / scale
