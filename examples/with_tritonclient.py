"""Call refprep as if it were a Triton model. Usage: with_tritonclient.py PHOTO EXPRESSION"""

import os
import sys
from pathlib import Path

import numpy as np
from tritonclient.http import InferenceServerClient, InferInput


def bytes_input(name: str, value: bytes) -> InferInput:
    tensor = InferInput(name, [1], "BYTES")
    tensor.set_data_from_numpy(np.array([value], dtype=object))  # NumPy's bytes dtype would drop trailing zeros.
    return tensor


if __name__ == "__main__":
    scheme, address = os.environ.get("REFPREP_URL", "http://localhost:8080").split("://")
    key = os.environ.get("REFPREP_API_KEY")
    inputs = [bytes_input("image", Path(sys.argv[1]).read_bytes()), bytes_input("expression", sys.argv[2].encode())]
    with InferenceServerClient(address, ssl=scheme == "https") as client:
        # The model is a profile, and parameters={...} would change its options.
        result = client.infer("cgformer", inputs, headers={"Authorization": f"Bearer {key}"} if key else None)
    for name in sorted(output["name"] for output in result.get_response()["outputs"]):
        tensor = result.as_numpy(name)
        print(name, tensor.dtype, list(tensor.shape), f"mean {tensor.mean(dtype=float):.6f}")
