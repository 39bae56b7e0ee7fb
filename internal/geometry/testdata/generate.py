"""Write rules.txt with the sizes that transformers chooses. A line has a rule, a picture, limits and a result."""

import sys
from pathlib import Path
from random import Random

import numpy as np
from transformers import SamImageProcessor
from transformers.image_transforms import get_resize_output_image_size, get_size_with_aspect_ratio
from transformers.image_utils import ChannelDimension, get_image_size_for_max_height_width
from transformers.models.vilt import image_processing_pil_vilt as vilt

SAM = SamImageProcessor()


def chosen(width: int, height: int, long: int, short: int) -> dict[str, tuple[int, int]]:
    """Each rule's height and width."""
    image, layout = np.broadcast_to(0, (3, height, width)), ChannelDimension.FIRST
    return {
        "detr": get_size_with_aspect_ratio((height, width), short, long),
        "shortest-edge": get_resize_output_image_size(image, short, default_to_square=False, input_data_format=layout),
        "longest-edge": SAM._get_preprocess_shape((height, width), long),
        "within": get_image_size_for_max_height_width((height, width), short, long),
        "vilt-32": vilt.get_resize_output_image_size(image, short, long, 32, layout),
    }


def main(count: int) -> None:
    rng = Random(0)
    with (Path(__file__).parent / "rules.txt").open("w") as file:
        for _ in range(count):
            long, short = rng.choice([(1333, 800), (639, 384), (1024, 1024), (224, 224)])
            width, height = (rng.choice([rng.randint(1, 9), rng.randint(1, 5000), 640, 480, long, short]) for _ in "wh")
            for rule, (new_height, new_width) in chosen(width, height, long, short).items():
                print(rule, width, height, long, short, new_width, new_height, file=file)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
