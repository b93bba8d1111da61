"""Runs saxpy.c on NumPy arrays, in place. Start it in this folder."""

import heddle
import numpy as np

y, x = np.array([4, 5, 6], np.float32), np.array([1, 2, 3], np.float32)
saxpy = heddle.load("saxpy.c", "saxpy")
saxpy(y, x, 2.0)
print(y)
