"""Draw the sample picture, and the mask of the dog on its left, into ../static."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

SIZE = (640, 427)
OVERSAMPLE = 4  # Pillow draws no smooth edges, so draw large and shrink.
STATIC = Path(__file__).resolve().parent.parent / "static"
INK = "#2b2320"

Point = tuple[float, float]


@dataclass(frozen=True)
class Coat:
    """The colours of one dog."""

    fur: str
    shade: str
    light: str
    collar: str


class Sheet:
    """A transparent layer to draw on, in the finished picture's coordinates."""

    def __init__(self) -> None:
        """Start an empty layer."""
        self.image = Image.new("RGBA", (SIZE[0] * OVERSAMPLE, SIZE[1] * OVERSAMPLE))
        self.draw = ImageDraw.Draw(self.image)

    def oval(self, colour: str, centre: Point, radii: Point) -> None:
        """Fill an ellipse."""
        (x, y), (rx, ry) = centre, radii
        self.draw.ellipse([v * OVERSAMPLE for v in (x - rx, y - ry, x + rx, y + ry)], colour)

    def stroke(self, colour: str, curve: tuple[Point, Point, Point], radii: Point) -> None:
        """Sweep a disc along a quadratic curve, from the first radius to the second."""
        (x0, y0), (x1, y1), (x2, y2) = curve
        for step in range(201):
            t = step / 200
            a, b, c = (1 - t) ** 2, 2 * t * (1 - t), t**2
            radius = radii[0] + (radii[1] - radii[0]) * t
            centre = (a * x0 + b * x1 + c * x2, a * y0 + b * y1 + c * y2)
            self.oval(colour, centre, (radius, radius))


def park() -> Image.Image:
    """Draw everything but the dogs."""
    sheet = Sheet()
    ramp = Image.linear_gradient("L").resize(sheet.image.size)
    sheet.image.paste(ImageOps.colorize(ramp, "#8ecdf0", "#fff3d6", whitepoint=170))
    sheet.oval("#ffe08a", (548, 70), (34, 34))
    for x, y in ((96, 66), (372, 88)):
        sheet.stroke("white", ((x - 42, y), (x, y), (x + 46, y)), (13, 13))
        sheet.oval("white", (x - 12, y - 12), (22, 22))
        sheet.oval("white", (x + 19, y - 7), (17, 17))
    sheet.oval("#a9d8a4", (90, 330), (330, 130))
    sheet.oval("#8fcb92", (560, 340), (340, 130))
    for x, y, r in ((40, 168, 30), (596, 172, 36)):
        sheet.stroke("#8a6748", ((x, y), (x, y + 30), (x, y + 62)), (4, 5))
        sheet.oval("#4f9f6b", (x, y), (r, r * 1.15))
    sheet.oval("#72b96f", (320, 440), (620, 160))
    for x, y, radius in ((168, 382, 100), (478, 382, 84), (334, 384, 28)):
        sheet.oval("#5da55f", (x, y), (radius, radius / 8))
    sheet.oval("#e8503f", (332, 359), (25, 25))
    sheet.stroke("#fff6e8", ((314, 346), (338, 352), (344, 378)), (3, 3))
    for x, y in ((30, 392), (68, 410), (286, 408), (392, 402), (590, 396), (614, 350)):
        sheet.oval("white", (x, y), (5, 5))
        sheet.oval("#f7c443", (x, y), (2, 2))
    return sheet.image


def dog(coat: Coat) -> Image.Image:
    """Draw a dog that sits on the left and faces right."""
    sheet = Sheet()
    sheet.stroke(coat.shade, ((116, 358), (66, 348), (76, 290)), (12, 5))
    sheet.stroke(coat.shade, ((204, 290), (212, 330), (212, 370)), (14, 10))
    sheet.oval(coat.shade, (221, 373), (17, 9))
    sheet.stroke(coat.fur, ((146, 334), (164, 296), (186, 252)), (46, 33))
    sheet.stroke(coat.light, ((203, 256), (206, 280), (196, 306)), (16, 10))
    sheet.oval(coat.shade, (136, 346), (35, 34))
    sheet.oval(coat.light, (148, 375), (25, 9))
    sheet.stroke(coat.fur, ((180, 296), (186, 336), (186, 372)), (16, 11))
    sheet.oval(coat.light, (194, 377), (18, 9))
    sheet.stroke(coat.collar, ((158, 236), (186, 258), (217, 246)), (6, 6))
    sheet.oval("#f7c443", (204, 260), (6, 6))
    sheet.oval(coat.fur, (194, 200), (44, 42))
    sheet.stroke("#ee7f86", ((230, 226), (234, 236), (232, 243)), (7, 7))
    sheet.stroke(coat.light, ((218, 213), (232, 213), (246, 212)), (20, 16))
    sheet.stroke(INK, ((212, 219), (226, 230), (246, 223)), (1.2, 1.2))
    sheet.oval(INK, (257, 203), (9, 7))
    sheet.oval(INK, (209, 187), (5, 5.5))
    sheet.oval("white", (210.5, 185), (1.6, 1.6))
    sheet.stroke(coat.shade, ((174, 172), (156, 186), (158, 216)), (13, 17))
    return sheet.image


def main() -> None:
    """Write sample.jpg and sample-mask.png."""
    picture = park()
    left = dog(Coat("#e3a155", "#c07c38", "#fbe8c8", "#2f7fc1"))
    right = ImageOps.mirror(dog(Coat("#5c6270", "#3d424e", "#f3f1ec", "#e8503f")))
    picture.alpha_composite(left)
    picture.alpha_composite(ImageOps.scale(right, 0.85), (82 * OVERSAMPLE, 58 * OVERSAMPLE))
    picture.convert("RGB").reduce(OVERSAMPLE).save(STATIC / "sample.jpg", quality=92)
    mask = left.getchannel("A").reduce(OVERSAMPLE).convert("1", dither=Image.Dither.NONE)
    mask.convert("L").save(STATIC / "sample-mask.png", optimize=True)


if __name__ == "__main__":
    main()
