"""A tiny model and a photo, so that the examples run without a download."""

import io
from functools import cache

import onnx.parser
import onnxruntime
from PIL import ExifTags, Image, ImageDraw

# It scores each pixel by the colour that the expression names. The ids are BERT's for red, green and blue.
COLOUR_MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
colour (float[N, 3, H, W] pixel_values, int32[N, T] input_ids, int32[N, T] attention_mask) => (float[N, H, W] logits)
<int32[3, 1, 1] colours = {2417, 2665, 2630}, float[3, 3] contrast = {2, -1, -1, -1, 2, -1, -1, -1, 2}, float bar = {3}>
{
    is_colour = Equal(colours, input_ids)
    matches = Cast<to = 1>(is_colour)
    attended = Cast<to = 1>(attention_mask)
    weights = Einsum<equation = "knt,nt,kc->nc">(matches, attended, contrast)
    scores = Einsum<equation = "nchw,nc->nhw">(pixel_values, weights)
    logits = Sub(scores, bar)
}
"""


@cache
def colour_model(text: str = COLOUR_MODEL) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString())


def phone_photo() -> bytes:
    """A portrait of three balls, stored as a phone stores it: on its side, with EXIF orientation 6."""
    upright = Image.new("RGB", (3024, 4032), "grey")
    for colour, centre in {"red": (800, 900), "lime": (2400, 2000), "blue": (1200, 3300)}.items():
        ImageDraw.Draw(upright).circle(centre, 500, colour)
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(file, "jpeg", exif=exif)
    return file.getvalue()
