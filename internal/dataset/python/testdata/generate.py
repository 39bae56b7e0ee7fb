"""Write one dict as each protocol of pickle writes it or, if pyarrow has serialize, as that version does.

The pyarrow files come from runs with versions 0.17 (Arrow metadata V4) and 10 (V5) from conda-forge.
"""

import collections
import importlib.util
import pickle
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent

VALUE = {
    "bytes": bytes(range(256)) * 2,
    "empty": b"",
    "text": "naïve 犬",
    "ints": [0, 255, 256, 65536, -1, -(2**31) - 1, 2**40, 2**63 - 1, -(2**63), np.int32(-7)],
    "unused": [None, True, 1.5, {1}, np.arange(3.0)],
    "nested": ({"a": "x"}, [], "y"),
}

if importlib.util.find_spec("pyarrow"):
    import pyarrow

    (HERE / f"pyarrow-{pyarrow.__version__}.bin").write_bytes(pyarrow.serialize(VALUE).to_buffer())
else:
    for protocol in range(2, 6):
        (HERE / f"pickle-{protocol}.bin").write_bytes(pickle.dumps(VALUE, protocol))
    ordered = collections.OrderedDict(VALUE, bytes=bytearray(range(256)) * 2)
    (HERE / "pickle-ordered.bin").write_bytes(pickle.dumps(ordered, 4))
