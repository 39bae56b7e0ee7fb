"""The model outputs that both sides restore."""

import cv2
import numpy as np


def logits(classes: int, side: int) -> np.ndarray:
    """A few blobs with ragged edges."""
    rng = np.random.default_rng(side)

    def noise(cells: int) -> np.ndarray:
        return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)

    return np.stack([8 * noise(4) + noise(40) for _ in range(classes)])[None]


def parse_size(text: str) -> tuple[int, int]:
    width, height = text.split("x")
    return int(width), int(height)
