"""The peers' image code. Each imports only its own libraries, so that its memory and start time are its own."""

import io
import json
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Size = tuple[int, int]  # Width, height.
EXIF_ORIENTATION = 0x0112


@dataclass(frozen=True)
class Options:
    """Those of refprep's options that the sweep uses."""

    model: str = ""  # One that has a preprocessor of its own, which the other options do not change.
    size: str = "480"
    keep_ratio: bool = False
    filter: str = "pillow-bilinear"
    pad_multiple: int = 1
    full_scale: int = 255
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    layout: str = "chw"
    dtype: str = "float32"
    resize_mask: bool = False
    mask_dtype: str = "int64"

    def target(self, width: int, height: int) -> Size:
        if self.size == "none":
            return width, height
        sides = [int(side) for side in self.size.split("x")]
        if not self.keep_ratio:
            return sides[0], sides[-1]
        factor = min(max(sides) / max(width, height), min(sides) / min(width, height))
        return int(width * factor + 0.5), int(height * factor + 0.5)

    def padded(self, height: int, width: int) -> tuple[int, int]:
        return height + -height % self.pad_multiple, width + -width % self.pad_multiple

    @property
    def normalises(self) -> bool:
        return self.dtype != "uint8" and any(self.mean)


PROFILES = {
    "cgformer": Options(),
    "lavt": Options(resize_mask=True),
    "mmdet": Options(
        size="1333x800",
        keep_ratio=True,
        filter="opencv-linear",
        pad_multiple=32,
        full_scale=1,
        mean=(123.675, 116.28, 103.53),
        std=(58.395, 57.12, 57.375),
        resize_mask=True,
        mask_dtype="uint8",
    ),
    "voc": Options(size="none", full_scale=1, mean=(0, 0, 0), std=(1, 1, 1), layout="hwc", mask_dtype="float32"),
}


def pad(planes: Array, options: Options) -> Array:
    if options.pad_multiple == 1:
        return planes
    *leading, height, width = planes.shape
    padded = np.zeros((*leading, *options.padded(height, width)), planes.dtype)
    padded[..., :height, :width] = planes
    return padded


def polygons(text: bytes, image: bytes) -> Any:
    from pycocotools import mask

    width, height = Image.open(io.BytesIO(image)).size
    return mask.decode(mask.merge(mask.frPyObjects(json.loads(text), height, width)))


class Library(ABC):
    @abstractmethod
    def pixels(self, file: bytes, options: Options) -> Array: ...

    @abstractmethod
    def grey(self, file: bytes) -> Array: ...

    def nearest(self, plane: Array, size: Size, options: Options) -> Array:
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.NEAREST))

    def mask(self, file: bytes, options: Options, image: bytes) -> Array:
        plane = polygons(file, image) if file.startswith(b"[") else self.grey(file)
        return (self.follow_image(plane, options) > 0).astype(options.mask_dtype)

    def label(self, file: bytes, options: Options) -> Array:
        return self.follow_image(np.asarray(Image.open(io.BytesIO(file))), options).astype(options.mask_dtype)

    def follow_image(self, plane: Array, options: Options) -> Array:
        if not options.resize_mask:
            return plane
        return pad(self.nearest(plane, options.target(*plane.shape[::-1]), options), options)


class UsesOpenCV(Library):
    def __init__(self) -> None:
        import cv2

        cv2.setNumThreads(1)
        self.cv2: Any = cv2

    def decode(self, file: bytes, flags: int) -> Any:
        return self.cv2.imdecode(np.frombuffer(file, np.uint8), flags)

    def grey(self, file: bytes) -> Any:
        return self.decode(file, self.cv2.IMREAD_GRAYSCALE)


class Training(UsesOpenCV):
    """The training pipelines, which define the right values.

    CGFormer decodes with OpenCV, resizes with Pillow and normalises with torchvision. mmdetection and Paddle use
    OpenCV and NumPy.
    """

    def __init__(self) -> None:
        from torchvision.transforms import functional

        super().__init__()
        self.functional = functional

    def pixels(self, file: bytes, options: Options) -> Array:
        rgb = self.cv2.cvtColor(self.decode(file, self.cv2.IMREAD_COLOR), self.cv2.COLOR_BGR2RGB)
        size = options.target(*rgb.shape[1::-1])
        if options.filter == "opencv-linear":
            rgb = self.cv2.resize(rgb, size)
        elif options.size != "none":
            rgb = Image.fromarray(rgb).resize(size, Image.Resampling[options.filter.removeprefix("pillow-").upper()])
        if not options.normalises:
            planes = np.asarray(rgb, options.dtype).transpose(2, 0, 1)
        elif options.full_scale == 255:
            tensor = self.functional.normalize(self.functional.to_tensor(rgb), options.mean, options.std, inplace=True)
            planes = (tensor.half() if options.dtype == "float16" else tensor).numpy()
        else:
            planes = np.array(self.cv2.split(rgb), np.float32)
            planes -= np.array(options.mean, np.float32)[:, None, None]
            planes /= np.array(options.std, np.float32)[:, None, None]
        planes = pad(planes, options)
        return planes if options.layout == "chw" else planes.transpose(1, 2, 0)

    def nearest(self, plane: Array, size: Size, options: Options) -> Any:
        if options.filter == "opencv-linear":
            return self.cv2.resize(plane, size, interpolation=self.cv2.INTER_NEAREST)
        return super().nearest(plane, size, options)


class Shortcut(Library):
    """What a replacement may do for speed: turn a JPEG upright after resizing it, and multiply in place of dividing."""

    @abstractmethod
    def resized(self, file: bytes, options: Options) -> Array:
        """RGB bytes in the layout of options."""

    @abstractmethod
    def halved(self, values: Array) -> Array:
        """As float16, which NumPy converts to slowly."""

    def pixels(self, file: bytes, options: Options) -> Array:
        rgb = self.resized(file, options)
        if file.startswith(b"\xff\xd8") and b"Exif\0\0" in file[:4096]:
            orientation = Image.open(io.BytesIO(file)).getexif().get(EXIF_ORIENTATION, 1)
            rgb = upright(rgb, orientation, rows=int(options.layout == "chw"))
        if not options.normalises:
            return rgb.astype(options.dtype, order="C", copy=False)
        std = np.array(options.std, np.float32)
        factor, offset = 1 / (options.full_scale * std), np.array(options.mean, np.float32) / std
        values = pad(rgb, options).astype(np.float32, order="C")
        if options.layout == "chw":
            values *= factor[:, None, None]
            values -= offset[:, None, None]
            values[:, rgb.shape[1] :] = values[:, :, rgb.shape[2] :] = 0  # Padding the bytes saves a copy of floats.
        else:  # NumPy is slow to broadcast over a last axis of 3.
            values *= np.tile(factor, (values.shape[1], 1))
            values -= np.tile(offset, (values.shape[1], 1))
        return self.halved(values) if options.dtype == "float16" else values


def upright(image: Array, orientation: int, rows: int) -> Array:
    """Apply an EXIF orientation to an image whose rows and columns are the axes rows and rows + 1."""
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(rows, rows + 1)
    if orientation in (3, 4, 7, 8):
        image = np.flip(image, rows)
    if orientation in (2, 3, 6, 7):
        image = np.flip(image, rows + 1)
    return image


class OpenCV(UsesOpenCV, Shortcut):
    """It does not antialias: however large the image, a linear output pixel reads four input pixels."""

    def resized(self, file: bytes, options: Options) -> Any:
        cv2 = self.cv2
        rgb = self.decode(file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION * file.startswith(b"\xff\xd8"))
        if options.size != "none":
            method = cv2.INTER_CUBIC if options.filter == "pillow-bicubic" else cv2.INTER_LINEAR
            rgb = cv2.resize(rgb, options.target(*rgb.shape[1::-1]), interpolation=method)
        if options.layout == "hwc":
            return rgb
        planes = np.empty((3, *rgb.shape[:2]), np.uint8)
        cv2.split(rgb, list(planes))
        return planes

    def halved(self, values: Array) -> Any:
        return self.cv2.convertFp16(values.reshape(len(values), -1)).view(np.float16).reshape(values.shape)

    def nearest(self, plane: Array, size: Size, options: Options) -> Any:
        return self.cv2.resize(plane, size, interpolation=self.cv2.INTER_NEAREST)


class Torchvision(Shortcut):
    """It resizes bytes with channels last, which is its vectorised path."""

    def __init__(self) -> None:
        import torch
        from torchvision.io import decode_image
        from torchvision.transforms.v2 import InterpolationMode, functional

        warnings.filterwarnings("ignore", "The given buffer is not writable")
        torch.set_num_threads(1)
        self.torch, self.decode_image, self.functional = torch, decode_image, functional
        self.modes = InterpolationMode

    def decode(self, file: bytes, mode: str) -> Any:
        image = self.decode_image(self.torch.frombuffer(file, dtype=self.torch.uint8), mode=mode)
        return self.functional.to_dtype(image[0] if image.ndim == 4 else image, self.torch.uint8, scale=True)

    def grey(self, file: bytes) -> Any:
        return self.decode(file, "GRAY")[0].numpy()

    def resized(self, file: bytes, options: Options) -> Any:
        rgb = self.decode(file, "RGB")
        size = options.target(rgb.shape[2], rgb.shape[1])
        method = self.modes("bicubic" if options.filter == "pillow-bicubic" else "bilinear")
        planes = self.functional.resize(rgb, size[::-1], method, antialias=options.filter != "opencv-linear").numpy()
        return planes if options.layout == "chw" else planes.transpose(1, 2, 0)

    def halved(self, values: Array) -> Any:
        return self.torch.from_numpy(values).half().numpy()


LIBRARIES: dict[str, type[Library]] = {"training": Training, "torchvision": Torchvision, "opencv": OpenCV}
