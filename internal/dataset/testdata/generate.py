"""Write the small stores that the tests and examples mount, and expected.json, which is what Python reads from them.

Run it twice: with NumPy 2, then with NumPy 1 and a pyarrow that still has serialize, such as that of

    micromamba create -n legacy -c conda-forge python=3.10 pyarrow=10 'numpy<2' python-lmdb pillow

The second run adds refer-pyarrow.lmdb and the Clotho evaluation split. With --large FILE, either
writes only the store of 40,000 records that the benchmarks read.
"""

import argparse
import hashlib
import io
import json
import pickle
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
Record = dict[str, Any]

SENTENCES = [
    ["the red ball", "ball on the left", "round thing"],
    ["green ball"],
    ["the blue one", "a ball in the café"],
    ["yellow ball", "the bright one", "ball near the top", "not the background"],
    ["purple ball at the bottom", "the dark ball"],
    ["white ball", "white ball", "the pale one"],
]
COLOURS = ["red", "green", "blue", "yellow", "purple", "white"]
VOC_LISTS = {"train": [0, 1], "val": [2], "trainval": [0, 1, 2]}
WORDS = "<SOS> rain falls on a roof birds sing wind <EOS>".split()


def encode(image: Image.Image, kind: str) -> bytes:
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def scene(number: int) -> tuple[Image.Image, Image.Image]:
    """Return a ball on a gradient, and its mask."""
    size = (64 + 8 * number, 72 - 4 * number)
    box = (4 + 6 * number, 6 + 2 * number, 34 + 8 * number, 36 + 2 * number)
    image, mask = Image.linear_gradient("L").resize(size).convert("RGB"), Image.new("L", size)
    ImageDraw.Draw(image).ellipse(box, COLOURS[number])
    ImageDraw.Draw(mask).ellipse(box, 255)
    return image, mask


def refer_record(number: int) -> Record:
    image, mask = scene(number)
    return {
        "img": encode(image, "JPEG"),
        "mask": encode(mask, "PNG"),
        "cat": number,
        "seg_id": 20000 * number,
        "img_name": f"ball_{number}.jpg",
        "num_sents": len(SENTENCES[number]),
        "sents": SENTENCES[number],
    }


def write_lmdb(path: Path, values: dict[bytes, bytes], keys: list[bytes], dumps: Callable[[Any], bytes]) -> None:
    if not path.is_dir():
        path.unlink(missing_ok=True)
    with lmdb.open(str(path), subdir=path.is_dir(), lock=False, map_size=1 << 32) as env, env.begin(write=True) as txn:
        for key, value in {**values, b"__keys__": dumps(keys), b"__len__": dumps(len(keys))}.items():
            txn.put(key, value)


def counting_keys(count: int) -> list[bytes]:
    return [str(i).encode() for i in range(count)]


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def write_refer_pickle() -> None:
    keys = counting_keys(len(SENTENCES))
    values = {key: pickle.dumps(refer_record(i), protocol=2 + i % 4) for i, key in enumerate(keys)}
    write_lmdb(fresh_folder(HERE / "refer-pickle.lmdb"), values, keys, pickle.dumps)


def read_refer_pickle() -> list[Record]:
    with lmdb.open(str(HERE / "refer-pickle.lmdb"), readonly=True, lock=False) as env, env.begin() as txn:
        stored = {bytes(key): pickle.loads(value) for key, value in txn.cursor()}
    return [stored[key] for key in stored[b"__keys__"]]


def write_refer_damaged() -> None:
    """Write a store with named keys in no order, of which only the first and last lead to sound records."""
    good = refer_record(0)
    values = {
        b"sound": pickle.dumps(refer_record(1)),
        b"cut": pickle.dumps(good)[:-200],
        b"no mask": pickle.dumps({**good, "mask": None}),
        b"no sentences": pickle.dumps({**good, "sents": []}),
        b"number": pickle.dumps({**good, "sents": ["one", 2]}),
        b"repeats": pickle.dumps({**good, "sents": ["long " * 200] * 500}),
        b"json": b'{"img": "ball_0.jpg", "sents": ["the red ball"]}',
        b"also sound": pickle.dumps(good),
    }
    keys = list(values)
    write_lmdb(HERE / "refer-damaged.lmdb", values, [*keys[:-1], b"absent", keys[-1]], pickle.dumps)


def serialize(value: Any) -> bytes:
    import pyarrow

    return bytes(pyarrow.serialize(value).to_buffer())


def write_refer_pyarrow() -> None:
    records = read_refer_pickle()
    keys = counting_keys(len(records))
    write_lmdb(HERE / "refer-pyarrow.lmdb", dict(zip(keys, map(serialize, records), strict=True)), keys, serialize)


def write_large(path: Path, dumps: Callable[[Any], bytes]) -> None:
    """Every hundredth image is as large as a COCO photograph. If all were, the store would take 6 GB."""
    small = refer_record(0)
    large = {**small, "img": small["img"] + np.random.default_rng(0).bytes(160_000)}
    keys = counting_keys(40_000)
    values = {key: dumps({**(small if i % 100 else large), "seg_id": i}) for i, key in enumerate(keys)}
    write_lmdb(path, values, keys, dumps)


def voc_id(number: int) -> str:
    return f"2012_{number:06}"


def write_voc() -> list[Record]:
    members = {
        f"ImageSets/Segmentation/{name}.txt": "".join(f"{voc_id(n)}\n" for n in numbers).encode()
        for name, numbers in VOC_LISTS.items()
    }
    members["ImageSets/Main/train.txt"] = b"2012_999999\n"
    expected = []
    for number in VOC_LISTS["trainval"]:
        image, mask = scene(number)
        label = Image.new("P", mask.size)
        label.putpalette(np.random.default_rng(0).bytes(768))
        label.paste(number + 1, mask=mask)
        label.paste(255, (0, 0, label.width, 2))
        members[f"JPEGImages/{voc_id(number)}.jpg"] = jpeg = encode(image, "JPEG")
        members[f"SegmentationClass/{voc_id(number)}.png"] = png = encode(label, "PNG")
        expected.append({"files": [digest(jpeg), digest(png)], "record": {"name": voc_id(number)}})
    with tarfile.open(HERE / "voc.tar", "w") as tar:
        for name, data in members.items():
            info = tarfile.TarInfo(f"VOCdevkit/VOC2012/{name}")
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return expected


def write_clotho(split: str, captions_of: dict[str, int]) -> None:
    folder = fresh_folder(HERE / "clotho" / split)
    rng = np.random.default_rng(len(split))
    for clip_number, (clip, captions) in enumerate(captions_of.items()):
        features = rng.normal(-4, 2, (3 + 2 * clip_number, 64))
        for number in range(captions):
            words = np.array([0, *rng.integers(1, len(WORDS) - 1, rng.integers(2, 8)), len(WORDS) - 1])
            caption = " ".join(WORDS[word] for word in words)
            fields: dict[str, tuple[Any, Any]] = {
                "file_name": (clip, f"U{len(clip)}"),
                **({"audio_data": (np.zeros(16, "f4"), object)} if clip_number == 1 else {}),
                "features": (features.astype(["f4", "f8"][number % 2], order="F" if number & 2 else "C"), object),
                "caption": (caption, f"U{len(caption)}"),
                "caption_ind": (number, "i4"),
                "words_ind": (words, object),
                "chars_ind": (np.array(list(caption.encode())), object),
            }
            row = tuple(value for value, _ in fields.values())
            record = np.rec.array(np.array([row], dtype=[(name, kind) for name, (_, kind) in fields.items()]))
            np.save(folder / f"clotho_file_{clip}_{number}.npy", record)


def read_clotho(split: str) -> list[Record]:
    rows = [np.load(path, allow_pickle=True)[0] for path in sorted((HERE / "clotho" / split).glob("*.npy"))]
    return [
        {
            "files": [digest(row["features"].astype("<f4").tobytes())],
            "tokens": {field: row[field].tolist() for field in ("words_ind", "chars_ind")},
            "record": {
                "file_name": str(row["file_name"]),
                "caption": str(row["caption"]),
                "references": [other["words_ind"].tolist() for other in rows if other["file_name"] == row["file_name"]],
            },
        }
        for row in rows
    ]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_current() -> Record:
    write_refer_pickle()
    write_refer_damaged()
    # The second clip's files sort among those of the first.
    write_clotho("development", {"rain.wav": 5, "rain.wav_2 (far).wav": 2, "Wind.wav": 1})
    refer = [
        {"files": [digest(r["img"]), digest(r["mask"])], "record": {k: r[k] for k in ("seg_id", "img_name", "sents")}}
        for r in read_refer_pickle()
    ]
    return {"all": refer, "trainval": write_voc(), "development": read_clotho("development")}


def write_legacy() -> Record:
    write_refer_pyarrow()
    write_clotho("evaluation", {"birds.wav": 4, "roof.wav": 1})
    return {"evaluation": read_clotho("evaluation")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", type=Path, metavar="FILE")
    large = parser.parse_args().large
    legacy = np.__version__.startswith("1.")
    if large:
        write_large(large, serialize if legacy else pickle.dumps)
        return
    path = HERE / "expected.json"
    expected = json.loads(path.read_text()) if path.exists() else {}
    expected.update(write_legacy() if legacy else write_current())
    path.write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
