"""Layers. Each returns its output, and a function that turns the output's gradient into the input's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats
from reelrank.threads import inlined, kernel, reordering_kernel

Back = Callable[[Floats], Floats]
_HALF, _ONE, _TINY = np.float32(0.5), np.float32(1), np.float32(1e-5)


@dataclass
class Pass:
    """One pass through the weights. Going back fills `gradients`."""

    weights: Mapping[str, Any]  # arrays or, if there is no going back, anything that `@` takes on its right
    draw_mask: Callable[[int], Floats] | None = None  # for dropout, while training
    gradients: Arrays = field(default_factory=dict)

    def linear(self, name: str, inputs: Floats) -> tuple[Floats, Back]:
        def back(slope: Floats) -> Floats:
            self.gradients[name] = inputs.T @ slope
            to_inputs: Floats = slope @ self.weights[name].T
            return to_inputs

        return inputs @ self.weights[name], back

    def dropout(self, inputs: Floats) -> tuple[Floats, Back]:
        """In place."""
        if self.draw_mask is None:
            return inputs, lambda slope: slope
        mask = self.draw_mask(inputs.size).reshape(inputs.shape)
        return np.multiply(inputs, mask, out=inputs), lambda slope: slope * mask


def chain(inputs: Floats, *layers: Callable[[Floats], tuple[Floats, Back]]) -> tuple[Floats, Back]:
    backs = []
    for layer in layers:
        inputs, one_back = layer(inputs)
        backs.append(one_back)

    def back(slope: Floats) -> Floats:
        for one in reversed(backs):
            slope = one(slope)
        return slope

    return inputs, back


def residual(inputs: Floats, *layers: Callable[[Floats], tuple[Floats, Back]]) -> tuple[Floats, Back]:
    change, back = chain(inputs, *layers)
    return inputs + change, lambda slope: slope + back(slope)


def norm(inputs: Floats) -> tuple[Floats, Back]:
    """Rows with a mean square of one. The last column becomes 1, which gives the next layer its bias."""
    outputs, scales = _norm(inputs)
    return outputs, lambda slope: _norm_back(inputs, scales, slope)


def relu(inputs: Floats) -> tuple[Floats, Back]:
    return np.maximum(inputs, 0), lambda slope: slope * (inputs > 0)


def recurrence(firsts: Flags, patience: Floats, inputs: Floats) -> tuple[Floats, Back]:
    """A gated linear recurrence down the rows, which starts afresh at `firsts`.

    A row holds values, the gates that keep the state, and those that show it. `patience` shifts the former gates.
    """
    states, outputs = _recur(firsts, patience, inputs)
    return outputs, lambda slope: _recur_back(firsts, patience, inputs, states, slope)


@reordering_kernel
def _norm(inputs: Floats) -> tuple[Floats, Floats]:
    outputs, scales, width = np.empty_like(inputs), np.empty(len(inputs), np.float32), inputs.shape[1]
    for row in range(len(inputs)):
        squares = np.float32(0)
        for i in range(width):
            squares += inputs[row, i] * inputs[row, i]
        scales[row] = scale = _ONE / np.sqrt(squares / np.float32(width) + _TINY)
        for i in range(width):
            outputs[row, i] = inputs[row, i] * scale
        outputs[row, width - 1] = 1
    return outputs, scales


@reordering_kernel
def _norm_back(inputs: Floats, scales: Floats, slope: Floats) -> Floats:
    width = inputs.shape[1]
    for row in range(len(inputs)):
        slope[row, width - 1], along, scale = 0, np.float32(0), scales[row]
        for i in range(width):
            along += slope[row, i] * inputs[row, i]
        along *= scale * scale / np.float32(width)
        for i in range(width):
            slope[row, i] = (slope[row, i] - along * inputs[row, i]) * scale
    return slope


@inlined
def _gate(logit: np.float32) -> tuple[np.float32, np.float32]:
    """An S-curve from 0 to 1, and its slope. Unlike the logistic one it needs no exp, and so vectorises."""
    root = _ONE / np.sqrt(_ONE + logit * logit)
    return _HALF + _HALF * logit * root, _HALF * root * root * root


@kernel
def _recur(firsts: Flags, patience: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    rows, width = len(inputs), len(patience)
    states, outputs = np.empty((rows, width), np.float32), np.empty((rows, width), np.float32)
    state = np.zeros(width, np.float32)
    for row in range(rows):
        values, keeps, shows = inputs[row, :width], inputs[row, width : 2 * width], inputs[row, 2 * width :]
        if firsts[row]:
            state[:] = 0
        for i in range(width):
            keep = _gate(keeps[i] + patience[i])[0]
            state[i] = keep * state[i] + np.sqrt(_ONE - keep * keep + _TINY) * values[i]
        for i in range(width):
            states[row, i], outputs[row, i] = state[i], state[i] * shows[i] * _gate(shows[i])[0]
    return states, outputs


@kernel
def _recur_back(firsts: Flags, patience: Floats, inputs: Floats, states: Floats, slope: Floats) -> Floats:
    width = len(patience)
    slopes, carried = np.empty_like(inputs), np.zeros(width, np.float32)
    for row in np.arange(len(inputs))[::-1]:  # Under a falling `range`, the inner loops run unvectorised.
        values, keeps, shows = inputs[row, :width], inputs[row, width : 2 * width], inputs[row, 2 * width :]
        to_values, to_keeps, to_shows = (
            slopes[row, :width],
            slopes[row, width : 2 * width],
            slopes[row, 2 * width :],
        )
        goes_on, before, state, given = np.float32(not firsts[row]), states[row - 1], states[row], slope[row]
        for i in range(width):
            show, steepness = _gate(shows[i])
            to_shows[i] = given[i] * state[i] * (show + shows[i] * steepness)
            carried[i] += given[i] * shows[i] * show
        for i in range(width):
            keep, steepness = _gate(keeps[i] + patience[i])
            take = np.sqrt(_ONE - keep * keep + _TINY)
            to_values[i] = carried[i] * take
            to_keeps[i] = carried[i] * (goes_on * before[i] - values[i] * keep / take) * steepness
            carried[i] *= goes_on * keep
    return slopes
