"""Small datasets for refprep to mount, holding the same files that the sweep uploads."""

import io
import pickle
import shutil
import tarfile
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from numpy.typing import NDArray
from pictures import CACHE, SMALL_PHOTOS
from texts import expressions

PHOTOS = SMALL_PHOTOS[:8]
EXPRESSION = expressions(1)[0]
Clip = tuple[NDArray[Any], list[int]]


def clips(count: int, frames: int = 1000) -> list[Clip]:
    """Log-mel features and caption tokens. Clotho's clips have about 650 to 1,300 frames of 64 bands."""
    rng = np.random.default_rng(0)
    return [
        (
            rng.normal(-4, 2, (int(frames * rng.uniform(0.65, 1.3)), 64)).astype(np.float32),
            [0, *rng.integers(10, 4000, rng.integers(8, 20)).tolist(), 9],
        )
        for _ in range(count)
    ]


def write_refer(path: Path) -> None:
    values: dict[bytes, Any] = {
        str(i).encode(): {
            "img": photo.read_bytes(),
            "mask": photo.annotation("mask").read_bytes(),
            "sents": [EXPRESSION],
            "seg_id": i,
            "img_name": f"{i}.jpg",
        }
        for i, photo in enumerate(PHOTOS)
    }
    values |= {b"__keys__": list(values), b"__len__": len(values)}
    with lmdb.open(str(path), lock=False, map_size=1 << 28) as store, store.begin(write=True) as transaction:
        for key, value in values.items():
            transaction.put(key, pickle.dumps(value))


def write_voc(path: Path) -> None:
    names = "".join(f"{i}\n" for i in range(len(PHOTOS))).encode()
    members = {f"ImageSets/Segmentation/{split}.txt": names for split in ("trainval", "train", "val")}
    for i, photo in enumerate(PHOTOS):
        members[f"JPEGImages/{i}.jpg"] = photo.read_bytes()
        members[f"SegmentationClass/{i}.png"] = photo.annotation("label").read_bytes()
    with tarfile.open(path, "w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(f"VOCdevkit/VOC2012/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def write_clotho(path: Path) -> None:
    (path / "development").mkdir(parents=True)
    objects = [(name, "O") for name in ("features", "words_ind", "chars_ind")]
    fields = np.dtype([("file_name", "U8"), ("caption", "U8"), *objects])
    for i, (features, tokens) in enumerate(clips(16)):
        clip = f"{i // 5}.wav"
        record = np.array([(clip, "rain", features, np.array(tokens), np.array(tokens))], fields)
        np.save(path / f"development/clotho_file_{clip}_{i % 5}.npy", np.rec.array(record))


def dataset_flags() -> list[str]:
    """Each store is mounted under the name of its kind."""
    writers = {"refer-lmdb": write_refer, "voc": write_voc, "clotho": write_clotho}
    folder, unfinished = CACHE / "stores", CACHE / "stores.part"
    if not folder.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        for kind, write in writers.items():
            write(unfinished / kind)
        unfinished.rename(folder)
    return [f"--dataset={kind}={kind}:{folder / kind}" for kind in writers]
