# The Python libraries that refprep is compared with, and the clients that it is tested with. `make python` installs them.
channels:
  - conda-forge
dependencies:
  - python=3.12
  # The training pipeline.
  - pillow=12
  - py-opencv=4.13.*=headless*
  - pytorch=*=cpu*
  - torchvision=*=cpu*
  - tokenizers
  - transformers=5.17
  - open-clip-torch
  - pycocotools
  - python-lmdb
  # The benchmark's servers.
  - fastapi
  - httptools
  - python-multipart
  - uvicorn
  - uvloop
  # Clients and examples.
  - geventhttpclient
  - onnx
  - onnxruntime
  - python-rapidjson
  - requests
  - safetensors
  - tqdm
  - tritonclient
  # Checks.
  - mypy
  - pytest
  - ruff
  - types-requests
  - types-tqdm
