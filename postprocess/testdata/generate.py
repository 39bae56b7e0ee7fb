"""Write cases.json.gz: small outputs for every recipe, and what torch, OpenCV and transformers make of them."""

import base64
import gzip
import json
import sys
from pathlib import Path
from random import Random
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "python"))

from restore_oracle import DETECTORS, MASK_PROFILES, expect, random_case  # noqa: E402


def case(rng: Random, profile: str) -> dict[str, Any]:
    made = random_case(rng, profile, largest_photo=90, largest_plane=8 if profile in DETECTORS else 16)
    return {
        "settings": [
            {"name": name, "value": str(value)} for name, value in ({"profile": profile} | made.options).items()
        ],
        "sizes": [{"width": width, "height": height} for width, height in made.sizes],
        "outputs": [
            {
                "name": name,
                "dtype": array.dtype.name,
                "shape": array.shape,
                "data": base64.b64encode(array.tobytes()).decode(),
            }
            for name, array in made.outputs.items()
        ],
        "rows": expect(made),
    }


if __name__ == "__main__":
    rng = Random(1)
    cases = [case(rng, profile) for profile in MASK_PROFILES * 20 + DETECTORS * 5]
    Path(__file__).with_name("cases.json.gz").write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))
