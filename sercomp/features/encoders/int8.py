"""Products in 8-bit integers. Each frame has its own scale and the sums are exact, so no frame changes another."""

import numba
import numpy as np
import torch
from torch import Tensor


def quantise(matrix: Tensor, bias: Tensor | None, sample: Tensor) -> dict[str, Tensor]:
    """The arguments of an `Int8Product`, from a linear map and a sample of its inputs.

    A few channels of the inputs are far larger than the rest and would use up the 8 bits. So the inputs' mean
    moves into the bias, and the root of each channel's spread into the weights.
    """
    mean, spread = sample.mean(dim=0), sample.std(dim=0)
    size = (spread + spread.mean() / 2 + 1e-12).sqrt()
    scaled = matrix * size
    step = scaled.abs().amax(dim=1).clamp(min=1e-12) / 127
    levels = scaled.div_(step[:, None]).round_()
    return {
        "levels": levels.to(torch.int8),
        "step": step,
        "inputs": torch.stack([mean, 1 / size]),
        "outputs": torch.stack([levels.sum(dim=1) * step, matrix @ mean + (0 if bias is None else bias)]),
    }


class Int8Product:
    """A linear map.

    Args:
        levels: The weights, from -127 to 127.
        step: What a level is worth, for each output.
        inputs: What to subtract from each input, and what to multiply it by.
        outputs: For each output, the sum of its weights and its bias.
    """

    def __init__(self, levels: Tensor, step: Tensor, inputs: Tensor, outputs: Tensor) -> None:
        zero_levels = torch.zeros(len(step), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None), step.clone(), zero_levels
        self._inputs, self._outputs = inputs.numpy().copy(), outputs.numpy().copy()

    def quantised(self, rows: Tensor) -> tuple[Tensor, np.ndarray]:
        """The rows as levels from 0 to 255, and the lowest value and the step of each."""
        levels, grids = torch.empty(rows.shape, dtype=torch.uint8), np.empty((len(rows), 2), "f4")
        _to_levels(rows.contiguous().numpy(), self._inputs[0], self._inputs[1], levels.numpy(), grids)
        return levels, grids

    def __call__(self, levels: Tensor, grids: np.ndarray) -> Tensor:
        sums = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        _from_levels(sums.numpy(), grids, *self._outputs)
        return sums


# In torch these two would pass over the rows nine times, which takes a third as long as the product.
@numba.njit(cache=True, nogil=True)
def _to_levels(rows: np.ndarray, mean: np.ndarray, gain: np.ndarray, levels: np.ndarray, grids: np.ndarray) -> None:
    scaled = np.empty(rows.shape[1], np.float32)
    bits = scaled.view(np.int32)
    for row in range(len(rows)):
        for column in range(len(scaled)):
            scaled[column] = (rows[row, column] - mean[column]) * gain[column]
        # The compiler vectorises the extremes of integers only. Read as one, a positive float grows with its value,
        # and read without a sign, a negative float grows with its size.
        highest, lowest = np.int32(0), np.uint32(2**31)
        for column in range(len(bits)):
            highest, lowest = max(highest, bits[column]), max(lowest, np.uint32(bits[column]))
        low = np.uint32(lowest).view(np.float32)
        step = max((np.int32(highest).view(np.float32) - low) / np.float32(255), np.float32(1e-12))
        grids[row, 0], grids[row, 1], per_step = low, step, np.float32(1) / step
        for column in range(len(scaled)):
            levels[row, column] = np.int32((scaled[column] - low) * per_step + np.float32(0.5))


@numba.njit(cache=True, nogil=True)
def _from_levels(sums: np.ndarray, grids: np.ndarray, weight_sums: np.ndarray, bias: np.ndarray) -> None:
    for row in range(len(sums)):
        low, step = grids[row, 0], grids[row, 1]
        for column in range(len(bias)):
            sums[row, column] = sums[row, column] * step + low * weight_sums[column] + bias[column]
