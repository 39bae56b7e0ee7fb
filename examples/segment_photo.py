"""The whole trip in one call: a photo and an expression go in, and the mask on that photo comes out."""

import argparse
from pathlib import Path

from stand_ins import phone_photo
from with_safetensors import call

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("expression", help="for the stand-in model, one that says red, green or blue")
parser.add_argument("out", type=Path, help="where to save the photo with the mask over it, as PNG")
parser.add_argument("--photo", type=Path, help="by default, a generated portrait that is stored on its side")
args = parser.parse_args()
request = {
    "files": {"image": args.photo.read_bytes() if args.photo else phone_photo()},
    "data": {"expression": args.expression},
}

(result,) = call("POST", "/v1/predict", **request).json()["results"]
for found in result["objects"]:  # pycocotools.mask.decode(found["mask"]) gives the pixels.
    print(f"{found['area']} pixels within {found['box']}")
if not result["objects"]:
    print("The model found nothing.")
args.out.write_bytes(call("POST", "/v1/predict?format=png", **request).content)
