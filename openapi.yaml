openapi: 3.0.3
info:
  title: refprep
  version: "1"
  description: |
    refprep turns an image and a referring expression, such as "the dog on the left", into the tensors that a vision-language
    model was trained on. The values equal those of the model's own training pipeline to the bit.

    ## A first request

    This sends a photo and a phrase. `format=summary` makes the reply short enough to read: each tensor's type, shape and range.

    ```sh
    curl -F image=@photo.jpg -F 'expression=the dog on the left' 'localhost:8080/v1/preprocess?format=summary'
    ```

    A program should ask for `format=safetensors` or `format=npz`, which carry the tensors as raw bytes. Without `format`, every
    value is written out as JSON, which is several times larger and slower.

    ## A JSON request

    A request can also be JSON, with any file as base64 or as a `data:` URL. This one has text alone:

    ```sh
    curl --json '{"expression": "the dog on the left", "max_tokens": 8}' localhost:8080/v1/tokenize
    ```

    The reply has the tensors, each with its values as one flat list, and `meta`, which says how they were made:

    ```json
    {
      "tensors": {
        "input_ids": {"dtype": "int64", "shape": [1, 8], "data": [101, 1996, 3899, 2006, 1996, 2187, 102, 0]},
        "attention_mask": {"dtype": "int64", "shape": [1, 8], "data": [1, 1, 1, 1, 1, 1, 1, 0]}
      },
      "meta": {
        "profile": "cgformer",
        "expressions": [{"tokens": ["[CLS]", "the", "dog", "on", "the", "left", "[SEP]"], "truncated": false}],
        "warnings": []
      }
    }
    ```

    Any body may be compressed, with `Content-Encoding: gzip` or `deflate`.

    ## Profiles and options

    Each model expects its own size, normalisation and tokens. A profile holds all of these options for one model, so most
    requests need only `profile=NAME`. These are built in, and the operator can add more; [the list of profiles](#listProfiles) has
    every option's value.

    | profile | what it reproduces |
    |---|---|
    | `cgformer` | CGFormer's test loader. This is the default. |
    | `lavt`, `caris` | The test scripts of LAVT and CARIS, at 480 and 448 pixels |
    | `rela` | ReLA's image and text. ReLA normalises inside the model, so the pixels are `uint8`. |
    | `cris` | CRIS's letterbox of 416 pixels, and OpenAI's CLIP tokenizer |
    | `grounding-dino`, `owlvit`, `clipseg`, `clip`, `sam3` | The Hugging Face processors of those models |
    | `mmdet` | mmdetection's image, box and mask transforms |
    | `voc` | Paddle's VOC2012 loader |

    An option in the query overrides the profile, and one in the body overrides the query. An empty value counts as absent.
    A list can be comma-separated, a JSON list, or a repeated name. Named values and booleans (`true` or `false`, `1` or `0`,
    `on` or `off`) ignore letter case.

    ## Warnings

    Some inputs give valid tensors that are probably not what the caller meant. Such a request succeeds, `meta.warnings` explains,
    and the header `Refprep-Warnings` lists the codes.

    | code | meaning |
    |---|---|
    | `transparency_dropped` | Some pixels were not opaque, and their alpha was dropped. The option `background` lays the image over a colour instead. |
    | `stray_bytes` | A JPEG decoded whole, but had bytes that belong to no part of it. |
    | `unknown_words` | An expression has words that the vocabulary cannot spell. |
    | `empty_mask` | A mask has no foreground. |
    | `box_outside` | A box lies wholly outside the image, or the boxes look like fractions of it, from 0 to 1. |

    ## Errors

    An error is a JSON document of the type `application/problem+json`. Branch on its `code`. Its `detail` says what to send
    instead and may be reworded, and `field` names the field or option at fault. For a batch, `samples` lists every sample at fault.
    Under `/v2` an error is `{"error": "..."}` with the same status, as that protocol requires.

    | status | code | meaning |
    |---|---|---|
    | 400 | `bad_request` | The body or the query cannot be read: for example, its JSON, multipart or base64 is malformed. |
    | 400 | `missing_field` | A required field, such as `image`, was not sent. |
    | 400 | `unknown_field` | A name is neither a field nor an option of this route. |
    | 400 | `bad_option` | An option has a value that it cannot take, or that does not suit the request. |
    | 401 | `unauthorized` | The server has a key, and the request has none or a wrong one. |
    | 404 | `not_found` | There is no such route, profile, dataset or record, or the profile has no model server to call. |
    | 405 | `method_not_allowed` | The route takes another method, which the header `Allow` names. |
    | 408 | `timeout` | The body stopped coming, or came too slowly. |
    | 413 | `too_large` | The request is past one of the limits below. `detail` names it. |
    | 415 | `unsupported_format` | A file is not in a format that the server reads. `detail` says what it looks like. |
    | 422 | `corrupt_image` | An image is damaged, cut short or empty. |
    | 422 | `bad_text` | An expression is empty, is not UTF-8, or is too long for a profile that does not truncate. |
    | 422 | `bad_mask` | A mask has another size than the image, is not one object's mask, or is a malformed COCO segmentation. |
    | 422 | `bad_label` | A label has another size than the image, or is not a class map. |
    | 422 | `bad_boxes` | `boxes` is not a list of four finite numbers for each box, or a box's corners are inverted. |
    | 422 | `bad_sequence` | A sample's `features` or `tokens` cannot be collated. |
    | 422 | `bad_output` | A model's output holds NaN, or has a shape that the profile's recipe cannot take. |
    | 429 | `overloaded` | The workers or the memory are all in use. Try again after the seconds in `Retry-After`. |
    | 500 | `internal` | The server failed. Its log has the cause, under the reply's `X-Request-Id`. |
    | 502 | `predictor_failed` | The model server cannot be reached, refused the request, or gave a reply that cannot be used. |
    | 503 | `deadline` | Processing took longer than the server's `--deadline`. |
    | 504 | `predictor_timeout` | The model server had not answered when the `--deadline` passed. |

    Every reply has `X-Request-Id`, which is the request's own if it sent one.

    ## Limits

    These are the defaults, which the operator can change with the flags. A request past one gets `too_large` before any pixel is decoded.

    | limit | default | flag |
    |---|---|---|
    | A request's body, also once inflated | 64 MiB | `--max-body` |
    | An encoded reply | 512 MiB | `--max-reply` |
    | Working memory, which all requests share | 2 GiB, or less in a small container | `--max-memory` |
    | One image, mask or label | 250 megapixels | `--max-image-megapixels` |
    | A side of an image | 65,535 pixels | `--max-image-side` |
    | Scans in a JPEG | 100 | `--max-jpeg-scans` |
    | All images, masks and labels of a request | 1,000 megapixels | `--max-request-megapixels` |
    | A side of the output, unless `size=none` | 8,192 pixels | `--max-output-side` |
    | Characters in an expression | 10,000 | `--max-expression-chars` |
    | Expressions in a request | 1,024 | `--max-expressions` |
    | Samples in a request | 64 | `--max-samples` |
    | Masks in a sample | 256 | `--max-masks` |
    | Boxes in a sample | 10,000 | `--max-boxes` |

    The URL and the headers may together take 256 KiB. More gets a plain 431, so send long text in the body.

    ## The key

    If the operator has set `REFPREP_API_KEY`, every request needs the header `Authorization: Bearer KEY`. Only the health probes,
    the playground's files and this document stay open.

    ```sh
    curl -H "Authorization: Bearer $REFPREP_API_KEY" localhost:8080/v1/profiles/cgformer
    ```

    ## Calling from a web page (CORS)

    A browser lets a page on another origin call this API only if the operator has listed that origin, as in
    `--cors-origin https://app.example.com`. By default none is listed. A listed page can also read the headers that start with
    `Refprep-`, and `Inference-Header-Content-Length`, `X-Request-Id`, `Server-Timing` and `Retry-After`.
servers:
  - url: /
security:
  - {}
  - bearer: []
tags:
  - name: Tensors
  - name: Objects
    description: |
      A model answers in tensors that refer to its resized input. These routes turn them into masks, boxes and scores on the photo
      that was sent, by the recipe of the model's own test code. The recipe is part of the profile.
  - name: Profiles
  - name: Datasets
    description: |
      The operator can mount the stores that training code reads, so that an evaluation set takes the same path as live requests.
      None is mounted by default, and each has the name that the operator gave it.
  - name: Open Inference Protocol
    description: Each profile is a model. Every `/v2/models/{name}` route also answers under `/v2/models/{name}/versions/1`.
  - name: Operations

paths:
  /v1/preprocess:
    post:
      tags: [Tensors]
      operationId: preprocess
      summary: One image and its expressions, masks, boxes or label
      description: |
        The body can be a multipart form, JSON, or the image file itself, and all give the same result. When it is the file, the
        other fields go in the query. Expressions in the query come before those in the body. A name may end in `[]`, as axios writes lists.
      x-curl: curl -F image=@photo.jpg -F 'expression=the dog on the left' 'localhost:8080/v1/preprocess?format=summary'
      parameters:
        - $ref: "#/components/parameters/Options"
        - $ref: "#/components/parameters/Expression"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              allOf:
                - $ref: "#/components/schemas/SampleParts"
                - $ref: "#/components/schemas/Options"
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Sample"
                - $ref: "#/components/schemas/Options"
            example: {image: "data:image/jpeg;base64,/9j/4AAQ", expression: [the dog on the left], size: "448"}
          image/*:
            schema: {type: string, format: binary}
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200": {$ref: "#/components/responses/Tensors"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/batch:
    post:
      tags: [Tensors]
      operationId: batch
      summary: Several samples, stacked
      description: |
        Whatever is smaller than the largest in its batch is padded at the bottom, right or end: with 255 in `label`, else with 0.
        One bad sample fails the request, and the error's `samples` lists every sample at fault. Either every sample has an expression or none has.
      x-curl: curl -F image.0=@photo.jpg -F 'expression.0=the dog' -F image.1=@photo.jpg -F 'expression.1=the ball' 'localhost:8080/v1/batch?format=summary'
      parameters:
        - $ref: "#/components/parameters/Options"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              description: The parts of `/v1/preprocess`, numbered from 0 (`image.0`, `expression.0`, `image.1`), and options.
              allOf:
                - $ref: "#/components/schemas/Options"
          application/json:
            schema:
              allOf:
                - type: object
                  required: [samples]
                  properties:
                    samples: {type: array, items: {$ref: "#/components/schemas/Sample"}}
                - $ref: "#/components/schemas/Options"
      responses:
        "200": {$ref: "#/components/responses/Tensors"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/variants:
    post:
      tags: [Tensors]
      operationId: variants
      summary: One upload, answered with several sets of options
      description: |
        For a slow link: the tensors of two profiles, or tensors and their picture, without sending the image twice. The playground uses it.
        The body is that of `/v1/preprocess`. Each `variant` is an escaped query, whose options override those of the query and the body.
        One variant that fails, fails the request. `Server-Timing` has the stages of the first, and the time of the rest as `others`.
      x-curl: curl -F image=@photo.jpg 'localhost:8080/v1/variants?format=summary&variant=profile%3Dlavt&variant=profile%3Dmmdet'
      parameters:
        - {name: variant, in: query, required: true, description: "Repeat it, up to 8 times.", schema: {type: array, items: {type: string}}}
        - $ref: "#/components/parameters/Options"
        - $ref: "#/components/parameters/Expression"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: "#/components/schemas/SampleParts"}
          application/json:
            schema: {$ref: "#/components/schemas/Sample"}
      responses:
        "200":
          description: |
            A part for each variant, named `0`, `1` and so on, with the body and the `Refprep-` headers that `/v1/preprocess` would give.
            It is compressed if `Accept-Encoding` names `gzip`.
          content:
            multipart/form-data:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tokenize:
    post:
      tags: [Tensors]
      operationId: tokenize
      summary: Expressions alone
      x-curl: curl -d 'expression=the dog on the left' 'localhost:8080/v1/tokenize?format=summary'
      parameters:
        - $ref: "#/components/parameters/Options"
        - $ref: "#/components/parameters/Expression"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Expressions"}
            example: {expression: [the dog on the left, red bike], max_tokens: 12}
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/Expressions"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Expressions"}
      responses:
        "200": {$ref: "#/components/responses/Tensors"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collate:
    post:
      tags: [Tensors]
      operationId: collate
      summary: Feature and token sequences of unequal length, to one padded batch
      description: |
        Samples are sorted by token count, stably; longer ones are cut at the end. The tensors are `features` float32 `[B,IN,F]`,
        `tokens` int64 `[B,OUT]`, `lengths` int64 `[B]` (before cutting) and `order` int64 `[B]` (each row's place in the request).
      x-curl: >-
        curl --json '{"samples": [{"features": [[1, 2], [3, 4]], "tokens": [0, 7, 9]}, {"features": [[5, 6]], "tokens": [0, 9]}]}'
        'localhost:8080/v1/collate?format=summary'
      parameters:
        - $ref: "#/components/parameters/CollationOptions"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - type: object
                  required: [samples]
                  properties:
                    samples: {type: array, items: {$ref: "#/components/schemas/Sequence"}}
                - $ref: "#/components/schemas/CollationOptions"
          multipart/form-data:
            schema:
              description: "`features.0` (a numeric `.npy` file), `tokens.0` (a JSON list), `features.1` and so on, and options."
              allOf:
                - $ref: "#/components/schemas/CollationOptions"
      responses:
        "200": {$ref: "#/components/responses/Tensors"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/predict:
    post:
      tags: [Objects]
      operationId: predict
      summary: From a photo and its expressions to the objects on it
      description: |
        This takes the request of `/v1/preprocess`, sends the tensors to the profile's model server, and restores the model's answer.
        The operator names that server with `--predictor`; without one, the reply is 404. `format=png` lays the first result over the photo.
      x-curl: curl -F image=@photo.jpg -F 'expression=the dog on the left' localhost:8080/v1/predict
      parameters:
        - $ref: "#/components/parameters/Options"
        - $ref: "#/components/parameters/Expression"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              allOf:
                - $ref: "#/components/schemas/SampleParts"
                - $ref: "#/components/schemas/Options"
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Sample"
                - $ref: "#/components/schemas/Options"
          image/*:
            schema: {type: string, format: binary}
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200": {$ref: "#/components/responses/Objects"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/restore:
    post:
      tags: [Objects]
      operationId: restore
      summary: From a model's outputs to the objects on the photo
      description: |
        Use this when you call the model yourself. Send its outputs as `.npy` parts under their names, or send the model server's
        response as it came. Give the profile and the options of the request that made the model's input, so that its padding,
        cropping and flipping can be undone. `format=png` gives the first result's masks, white on black.
      x-curl: >-
        curl --json '{"outputs": [{"name": "logits", "datatype": "FP32", "shape": [1, 1, 2, 2], "data": [-8, 8, -8, 8]}]}'
        'localhost:8080/v1/restore?original_size=64x48'
      parameters:
        - name: original_size
          in: query
          description: >-
            The upright photo's `WxH`, as in the header `Refprep-Original-Size`: one for all rows of the output, or one for each with
            commas between them. It is required, here or in the body.
          schema: {type: string}
        - $ref: "#/components/parameters/Options"
        - name: Inference-Header-Content-Length
          in: header
          description: If the model server's response had this header, pass it on.
          schema: {type: integer}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              description: Each output as a `.npy` file, under its name. A recipe with one output takes it under any name.
              additionalProperties: {type: string, format: binary}
          application/json:
            schema:
              type: object
              description: A model server's inference response.
              required: [outputs]
              properties:
                outputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
          application/octet-stream:
            schema: {type: string, format: binary, description: "An inference response with binary tensors, or one `.npy` file."}
      responses:
        "200": {$ref: "#/components/responses/Objects"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/profiles:
    get:
      tags: [Profiles]
      operationId: listProfiles
      summary: Each profile, with every option's value
      x-curl: curl localhost:8080/v1/profiles
      responses:
        "200":
          description: The profiles by name.
          content:
            application/json:
              schema:
                type: object
                required: [profiles]
                properties:
                  profiles: {type: object, additionalProperties: {$ref: "#/components/schemas/Profile"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/profiles/{name}:
    get:
      tags: [Profiles]
      operationId: showProfile
      summary: One profile's options
      x-curl: curl localhost:8080/v1/profiles/mmdet
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200":
          description: Every option, in a form that a JSON request can send back.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Profile"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets:
    get:
      tags: [Datasets]
      operationId: listDatasets
      summary: The mounted datasets
      x-curl: curl localhost:8080/v1/datasets
      responses:
        "200":
          description: Each dataset, with the number of records in each split.
          content:
            application/json:
              schema:
                type: object
                required: [datasets]
                properties:
                  datasets:
                    type: array
                    items:
                      type: object
                      required: [name, kind, lengths]
                      properties:
                        name: {type: string}
                        kind: {type: string, enum: [refer-lmdb, voc, clotho]}
                        lengths: {type: object, additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets/{name}/samples:
    get:
      tags: [Datasets]
      operationId: datasetSamples
      summary: Records of a dataset, as tensors
      description: |
        This answers as `/v1/batch` would for the records that `index` names, and takes that route's options. A `clotho` dataset
        answers as `/v1/collate` would. `meta.records` has each record's small fields, such as its file name and sentences.

        The example asks for records 0 and 1 of a RefCOCO store, each with its last sentence and its resized mask. It needs a server
        that was started with `--dataset val=refer-lmdb:PATH`, and is `not_found` on any other, as an index out of range is.
        [The list of datasets](#listDatasets) has the names that this server knows.
      x-curl: curl 'localhost:8080/v1/datasets/val/samples?index=0,1&mode=val&format=summary'
      parameters:
        - $ref: "#/components/parameters/Name"
        - {name: index, in: query, required: true, explode: false, description: The records., schema: {type: array, items: {type: integer}}}
        - name: mode
          in: query
          description: |
            `refer-lmdb`: `test` (default) gives every sentence and the mask as stored; `val` the last sentence and `train` a random one,
            with the mask resized. `voc`: Paddle's `train`, `test` and `valid`, for the splits `trainval`, `train` and `val`.
          schema: {type: string}
        - {name: seed, in: query, description: "`refer-lmdb`: fixes the sentence of `mode=train`.", schema: {type: integer}}
        - name: split
          in: query
          description: "`voc`: `trainval` (default), `train` or `val`. `clotho`: a folder's name, by default `development`."
          schema: {type: string}
        - {name: output_field, in: query, description: "`clotho`: the tokens.", schema: {type: string, enum: [words_ind, chars_ind]}}
        - $ref: "#/components/parameters/Options"
      responses:
        "200": {$ref: "#/components/responses/Tensors"}
        default: {$ref: "#/components/responses/Problem"}

  /v2:
    get:
      tags: [Open Inference Protocol]
      operationId: serverMetadata
      summary: The server's name, version and extensions
      x-curl: curl localhost:8080/v2
      responses:
        "200":
          description: Server metadata.
          content:
            application/json:
              schema:
                type: object
                required: [name, version, extensions]
                properties:
                  name: {type: string}
                  version: {type: string}
                  extensions: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/InferenceError"}

  /v2/health/live:
    get:
      tags: [Open Inference Protocol]
      operationId: serverLive
      summary: The same as /healthz
      security: []
      x-curl: curl localhost:8080/v2/health/live
      responses:
        "200": {$ref: "#/components/responses/Health"}

  /v2/health/ready:
    get:
      tags: [Open Inference Protocol]
      operationId: serverReady
      summary: The same as /readyz
      security: []
      x-curl: curl localhost:8080/v2/health/ready
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503": {$ref: "#/components/responses/Health"}

  /v2/models/{name}:
    get:
      tags: [Open Inference Protocol]
      operationId: modelMetadata
      summary: A profile's inputs and outputs
      description: A dimension that depends on the request is -1. The token outputs need an expression, and `masks` a mask.
      x-curl: curl localhost:8080/v2/models/cgformer
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200":
          description: Model metadata.
          content:
            application/json:
              schema:
                type: object
                required: [name, versions, platform, inputs, outputs]
                properties:
                  name: {type: string}
                  versions: {type: array, items: {type: string}}
                  platform: {type: string}
                  inputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
                  outputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
        default: {$ref: "#/components/responses/InferenceError"}

  /v2/models/{name}/ready:
    get:
      tags: [Open Inference Protocol]
      operationId: modelReady
      summary: Whether a profile can be used
      x-curl: curl localhost:8080/v2/models/cgformer/ready
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503": {$ref: "#/components/responses/Health"}
        default: {$ref: "#/components/responses/InferenceError"}

  /v2/models/{name}/config:
    get:
      tags: [Open Inference Protocol]
      operationId: modelConfig
      summary: The metadata again, as Triton's model configuration
      x-curl: curl localhost:8080/v2/models/cgformer/config
      parameters:
        - $ref: "#/components/parameters/Name"
      responses:
        "200":
          description: A ModelConfig.
          content:
            application/json:
              schema: {type: object, required: [name, max_batch_size, input, output]}
        default: {$ref: "#/components/responses/InferenceError"}

  /v2/models/{name}/infer:
    post:
      tags: [Open Inference Protocol]
      operationId: infer
      summary: Preprocess, as an inference
      description: |
        This takes the BYTES inputs `image` `[B]`, `expression` `[N]` and, optionally, `mask`; `[B,1]` is accepted too. With one image, every
        expression and mask is that image's; with several, there is one for each. In JSON a file is base64, and a mask may also be
        the text of a COCO segmentation. `parameters` and the query are options. The binary tensor extension works both ways;
        `classification` and shared memory are refused. With `format=oip-json` the reply is the next model's request.
        An inference response is compressed if `Accept-Encoding` is `deflate` alone or `gzip` alone.
      x-curl: |-
        printf '{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "data": ["%s"]}]}' "$(base64 < photo.jpg | tr -d '\n')" |
          curl --json @- 'localhost:8080/v2/models/cgformer/infer?size=4'
      parameters:
        - $ref: "#/components/parameters/Name"
        - $ref: "#/components/parameters/Options"
        - name: Inference-Header-Content-Length
          in: header
          description: The bytes of JSON before the binary inputs, uncompressed. With 0, the body is the image.
          schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/InferenceRequest"}
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: The inference response, or the reply that `format` names.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/InferenceResponse"
                  - $ref: "#/components/schemas/InferenceRequest"
                  - $ref: "#/components/schemas/Result"
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/InferenceError"}

  /healthz:
    get:
      tags: [Operations]
      operationId: health
      summary: Whether the process answers
      security: []
      x-curl: curl localhost:8080/healthz
      responses:
        "200": {$ref: "#/components/responses/Health"}

  /readyz:
    get:
      tags: [Operations]
      operationId: ready
      summary: Whether to send requests here; 503 while the server drains
      security: []
      x-curl: curl localhost:8080/readyz
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503": {$ref: "#/components/responses/Health"}

  /metrics:
    get:
      tags: [Operations]
      operationId: metrics
      summary: Prometheus metrics
      x-curl: curl localhost:8080/metrics
      responses:
        "200":
          description: The text exposition format.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      tags: [Operations]
      operationId: specYAML
      summary: This document. /docs renders it, and / is the playground.
      security: []
      x-curl: curl localhost:8080/openapi.yaml
      responses:
        "200":
          description: OpenAPI 3.
          content:
            application/yaml:
              schema: {type: object}

  /openapi.json:
    get:
      tags: [Operations]
      operationId: specJSON
      summary: This document as JSON
      security: []
      x-curl: curl localhost:8080/openapi.json
      responses:
        "200":
          description: OpenAPI 3.
          content:
            application/json:
              schema: {type: object}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: Needed if the server was started with `REFPREP_API_KEY`.

  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Expression:
      name: expression
      in: query
      description: Repeat it for several.
      schema: {type: array, items: {type: string}}
    Options:
      name: options
      in: query
      description: Any option, each as a parameter of its own.
      style: form
      explode: true
      schema: {$ref: "#/components/schemas/Options"}
    CollationOptions:
      name: options
      in: query
      description: Any option, each as a parameter of its own.
      style: form
      explode: true
      schema: {$ref: "#/components/schemas/CollationOptions"}

  responses:
    Tensors:
      description: |
        The tensors, in the reply that `format` selects. If the request has none and the profile's is `json`, an `Accept` header that names one of these
        types does; `application/octet-stream` then means safetensors.
      headers:
        Refprep-Exact:
          description: False if an image is HEIC or AVIF, whose decoders do not agree to the bit.
          required: true
          schema: {type: boolean}
        Refprep-Truncated:
          description: How many expressions were cut to `max_tokens`.
          required: true
          schema: {type: integer}
        Refprep-Original-Size:
          description: The upright `WxH` of each sample, comma-separated.
          schema: {type: string}
        Refprep-Warnings:
          description: The codes in `meta.warnings`, each once, with commas between them. Absent when there are none.
          schema: {type: string}
        Inference-Header-Content-Length:
          description: With `format=oip`, the bytes of JSON. Pass it on to the model server.
          schema: {type: integer}
        Server-Timing:
          description: Milliseconds in `read`, `queue`, `plan`, `run` and `encode`. `decode`, `resize` and `masks` are parts of `run`, summed over samples.
          required: true
          schema: {type: string}
      content:
        application/json:
          schema:
            description: "`json` and `summary` give a Result; `oip-json` gives an InferenceRequest."
            oneOf:
              - $ref: "#/components/schemas/Result"
              - $ref: "#/components/schemas/InferenceRequest"
        application/x-safetensors:
          schema: {type: string, format: binary, description: "`safetensors`. `meta` is a JSON string at `__metadata__.meta`."}
        application/x-npz:
          schema: {type: string, format: binary, description: "`npz`. Tensors only, for `numpy.load`."}
        application/octet-stream:
          schema: {type: string, format: binary, description: "`oip`. A finished v2 inference request, to post to a model server as it is."}
        image/png:
          schema: {type: string, format: binary, description: "`png`. The first sample's pixels, with masks, label and boxes drawn over them and the padding striped."}
    Objects:
      description: |
        The objects. The tensor formats give `masks` `[N,K,H,W]`, `boxes` `[N,K,4]` and `scores` `[N,K]`, padded with zeros to the
        most objects in a result.
      headers:
        Server-Timing:
          description: Milliseconds in each stage. `predict` is the wait for the model server, and `restore` the way back to the photo.
          required: true
          schema: {type: string}
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Objects"
              - {type: object, required: [tensors], description: "`summary`."}
              - $ref: "#/components/schemas/InferenceRequest"
        application/x-safetensors:
          schema: {type: string, format: binary}
        application/x-npz:
          schema: {type: string, format: binary}
        application/octet-stream:
          schema: {type: string, format: binary, description: "`oip`."}
        image/png:
          schema: {type: string, format: binary}
    Problem:
      description: A refusal, as RFC 9457 describes it. 429 comes with `Retry-After`.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    InferenceError:
      description: A refusal, with the status and words of the other routes.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
    Health:
      description: The state. The status code says the same.
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              live: {type: boolean}
              ready: {type: boolean}

  schemas:
    SampleParts:
      type: object
      required: [image]
      description: Parts in any order. An empty part without a file name counts as absent, but an empty `expression` is `bad_text`.
      properties:
        image: {type: string, format: binary, description: "JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF. Its bytes decide the format."}
        expression: {type: array, items: {type: string}, description: "UTF-8 text. Without one, the reply has no token tensors."}
        mask: {type: array, items: {type: string, format: binary}, description: "One object's mask: an image of the upright image's size, or a COCO `segmentation` as JSON text."}
        label: {type: string, format: binary, description: "A class map: the palette indexes or grey values of a lossless 8-bit image."}
        boxes: {type: string, description: "JSON `[[x1,y1,x2,y2],...]`, in pixels of the upright image."}
    Sample:
      type: object
      required: [image]
      properties:
        image: {$ref: "#/components/schemas/EncodedFile"}
        expression: {$ref: "#/components/schemas/Texts"}
        mask:
          description: One mask, or a list of them. A list of lists of numbers is the polygons of one mask.
          anyOf:
            - $ref: "#/components/schemas/Mask"
            - {type: array, items: {$ref: "#/components/schemas/Mask"}}
        label: {$ref: "#/components/schemas/EncodedFile"}
        boxes:
          type: array
          description: "`[x1,y1,x2,y2]` each, in pixels of the upright image."
          items: {type: array, minItems: 4, maxItems: 4, items: {type: number}}
    Mask:
      description: An image file, or the `segmentation` of a COCO annotation, which is polygons or a run-length encoding.
      oneOf:
        - $ref: "#/components/schemas/EncodedFile"
        - {type: array, items: {type: array, items: {type: number}}}
        - type: object
          required: [size, counts]
          properties:
            size: {type: array, items: {type: integer}, description: The upright image's height and width.}
            counts:
              oneOf:
                - {type: string}
                - {type: array, items: {type: integer}}
    EncodedFile:
      type: string
      description: "Base64 (either alphabet, padded or not, line breaks allowed) or a `data:` URL. The service never fetches a URL."
    Texts:
      description: One expression, or several.
      oneOf:
        - {type: string}
        - {type: array, items: {type: string}}
    Expressions:
      allOf:
        - type: object
          properties:
            expression: {$ref: "#/components/schemas/Texts"}
        - $ref: "#/components/schemas/Options"
    Sequence:
      type: object
      required: [features, tokens]
      properties:
        features: {type: array, minItems: 1, description: "Finite numbers, `[steps][values]`.", items: {type: array, items: {type: number}}}
        tokens: {type: array, minItems: 1, items: {type: integer, format: int64}}

    Result:
      type: object
      required: [tensors, meta]
      additionalProperties: false
      properties:
        tensors:
          type: object
          description: |
            In the order of `outputs`. With B samples, N expressions, T tokens and at most K masks or boxes in a sample: `pixel_values` `[B,3,H,W]`,
            `input_ids` and `attention_mask` `[N,T]`, `masks` `[B,K,H,W]`, `label` `[B,H,W]`, `boxes` `[B,K,4]` and, in a batch, `sample_index` `[N]`.
            Only if `outputs` or `extra_outputs` names them: `token_type_ids`, `pixel_mask`, `original_size`,
            `original_sizes`, `reshaped_input_sizes` and `original`.
          additionalProperties: {$ref: "#/components/schemas/Tensor"}
        meta: {$ref: "#/components/schemas/Meta"}
        options:
          description: In a summary, every value in force.
          anyOf:
            - $ref: "#/components/schemas/Options"
            - $ref: "#/components/schemas/CollationOptions"
    Tensor:
      type: object
      required: [dtype, shape]
      additionalProperties: false
      properties:
        dtype: {type: string, enum: [float32, float16, uint8, int32, int64]}
        shape: {type: array, items: {type: integer}}
        data: {type: array, items: {type: number}, description: "Flat and row-major; it reads back to the same bits. A summary has it up to 512 values."}
        min: {type: number}
        max: {type: number}
        mean: {type: number}
        sha256: {type: string, description: "In a summary: of the little-endian bytes."}
    Meta:
      type: object
      additionalProperties: false
      properties:
        profile: {type: string}
        img_norm_cfg:
          type: object
          required: [mean, std, rescale, to_rgb]
          properties:
            mean: {type: array, items: {type: number}}
            std: {type: array, items: {type: number}}
            rescale: {type: boolean}
            to_rgb: {type: boolean}
        images: {type: array, items: {$ref: "#/components/schemas/ImageMeta"}}
        expressions:
          type: array
          items:
            type: object
            required: [tokens, truncated]
            properties:
              tokens: {type: array, items: {type: string}, description: Without padding.}
              truncated: {type: boolean}
        warnings:
          type: array
          description: What the caller may not know about the input, and that shapes the tensors.
          items:
            type: object
            required: [code, field, detail]
            properties:
              code: {type: string, enum: [transparency_dropped, stray_bytes, unknown_words, empty_mask, box_outside]}
              field: {type: string}
              detail: {type: string}
        records: {type: array, items: {type: object}, description: "From a dataset: each record's small fields, in the order of `index`."}
    ImageMeta:
      type: object
      required: [filename, format, orientation, exact, flip, ori_shape, img_shape, pad_shape, scale_factor]
      additionalProperties: false
      properties:
        filename: {type: string, description: Empty if the request gave none.}
        format: {type: string, enum: [jpeg, png, webp, gif, bmp, tiff, heic, avif]}
        orientation: {type: integer, minimum: 1, maximum: 8, description: The EXIF orientation that was applied.}
        exact: {type: boolean, description: "Whether the pixels are those of `cv2.imdecode`."}
        flip: {type: boolean}
        ori_shape: {type: array, items: {type: integer}, description: "Height, width and channels of the upright image."}
        img_shape: {type: array, items: {type: integer}, description: After resizing and cropping.}
        pad_shape: {type: array, items: {type: integer}, description: "After `pad_size` and `pad_multiple`; a batch may pad further."}
        scale_factor: {type: array, items: {type: number}, description: "What multiplies a box's x1, y1, x2, y2."}
        window:
          type: array
          items: {type: number}
          description: >-
            Only with a crop or a letterbox: x1, y1, x2, y2 of the area that the model sees, in pixels of the upright image.
            It reaches past the image where a border was added.
    Objects:
      type: object
      required: [results]
      additionalProperties: false
      properties:
        results:
          type: array
          description: One for each row of the model's output, which is one for each expression unless the model takes them together.
          items:
            type: object
            required: [size, objects]
            properties:
              size: {type: array, items: {type: integer}, description: The upright photo's height and width.}
              objects: {type: array, description: Best first., items: {$ref: "#/components/schemas/Object"}}
        warnings: {type: array, items: {type: object}, description: "From `/v1/predict`, if there are any: those of `meta.warnings`."}
    Object:
      type: object
      required: [box]
      additionalProperties: false
      properties:
        box: {type: array, items: {type: number}, description: "x1, y1, x2, y2 in pixels of the upright photo. A predicted box may reach past it."}
        score: {type: number, description: "From 0 to 1, if the model scores its objects."}
        expression: {type: integer, description: "With `pairing=together`, the index of the expression that matched."}
        area: {type: integer, description: The number of pixels in the mask.}
        mask:
          type: object
          description: COCO's compressed run-length encoding, which pycocotools reads.
          required: [size, counts]
          properties:
            size: {type: array, items: {type: integer}, description: Height and width.}
            counts: {type: string}
    Profile:
      allOf:
        - $ref: "#/components/schemas/Options"
        - type: object
          properties:
            predictor: {type: boolean, description: "Present, and true, if the profile has a model server for `/v1/predict`."}
    Problem:
      type: object
      required: [status, title, code, detail]
      additionalProperties: false
      properties:
        status: {type: integer}
        title: {type: string}
        code:
          type: string
          enum: [bad_request, missing_field, unknown_field, bad_option, unauthorized, not_found, method_not_allowed, timeout, too_large,
            unsupported_format, corrupt_image, bad_text, bad_mask, bad_label, bad_boxes, bad_sequence, bad_output, overloaded, internal, deadline,
            predictor_failed, predictor_timeout]
        field: {type: string, description: "The field or option at fault, if there is one."}
        detail: {type: string, description: What was wrong and what to send instead.}
        samples:
          type: array
          description: In a batch, the first fault of every sample at fault. Leave these out or mend them, and send the batch again.
          items:
            type: object
            required: [sample, code, detail]
            properties:
              sample: {type: integer, description: "The sample's number, from 0."}
              code: {type: string}
              field: {type: string}
              detail: {type: string}

    InferenceTensor:
      type: object
      required: [name, datatype, shape]
      properties:
        name: {type: string}
        datatype: {type: string, enum: [BYTES, FP32, FP16, UINT8, INT32, INT64]}
        shape: {type: array, items: {type: integer}}
        parameters: {type: object, description: "`binary_data_size` in place of `data`."}
        data: {type: array, items: {}}
    InferenceRequest:
      type: object
      required: [inputs]
      properties:
        id: {type: string}
        parameters: {type: object, description: "Options, and `binary_data_output`."}
        inputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
        outputs:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              parameters: {type: object, description: "`binary_data`."}
    InferenceResponse:
      type: object
      required: [model_name, model_version, outputs]
      properties:
        model_name: {type: string}
        model_version: {type: string}
        id: {type: string}
        outputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}

    # BEGIN GENERATED from internal/option/table.go
    Options:
      type: object
      properties:
        profile: {"description":"The profile that sets every other option.","type":"string","x-default":"cgformer","x-group":"Profile","x-order":0}
        size: {"description":"The resized image's size: `N`, `WxH`, or `none` to keep it.","type":"string","x-default":"480","x-group":"Image","x-order":1}
        keep_ratio: {"description":"Scale both sides alike, so that the image fits `size` as `size_rule` says.","type":"boolean","x-default":false,"x-group":"Image","x-order":2}
        size_rule: {"description":"With `keep_ratio`, whose way of fitting the image to `size`. They round differently.","enum":["detr","longest-edge","mmdet","shortest-edge","vilt","within"],"type":"string","x-default":"mmdet","x-group":"Image","x-order":3}
        size_multiple: {"description":"Round each side that `size` gives down to a multiple of this, as ViLT does.","maximum":2147483647,"minimum":1,"type":"integer","x-default":1,"x-group":"Image","x-order":4}
        filter: {"description":"Whose resize to reproduce. Masks and labels use the same library's nearest. `opencv-letterbox` is CRIS's: it always keeps the ratio, and centres the image in `size` on a grey border.","enum":["opencv-letterbox","opencv-linear","pillow-bicubic","pillow-bilinear","pillow-box","pillow-hamming","pillow-lanczos","pillow-nearest","torchvision-bicubic","torchvision-bilinear","torchvision-nearest"],"type":"string","x-default":"pillow-bilinear","x-group":"Image","x-order":5}
        crop: {"description":"Keep the centre, after resizing: `N`, `WxH` or `none`. Where it reaches past the image there is black.","type":"string","x-default":"none","x-group":"Image","x-order":6}
        flip: {"description":"Mirror left to right, after resizing. A box's `x` becomes `W - x - 1`.","type":"boolean","x-default":false,"x-group":"Image","x-order":7}
        pad_size: {"description":"Pad the bottom and right, after normalising, to this size: `N`, `WxH` or `none`. A larger image is an error.","type":"string","x-default":"none","x-group":"Image","x-order":8}
        pad_multiple: {"description":"Pad the bottom and right, after normalising, to a multiple of this.","maximum":2147483647,"minimum":1,"type":"integer","x-default":1,"x-group":"Image","x-order":9}
        decoder: {"description":"Whose pixels to give. The two differ on CMYK, on transparency in GIF and TIFF, and on a few rare kinds of file.","enum":["opencv","pillow"],"type":"string","x-default":"opencv","x-group":"Image","x-order":10}
        auto_orient: {"description":"Turn the image upright first, by the orientation that `decoder` finds in it.","type":"boolean","x-default":true,"x-group":"Image","x-order":11}
        background: {"description":"`none` drops alpha, as training does. `RRGGBB` first lays the image over that colour.","type":"string","x-default":"none","x-group":"Image","x-order":12}
        channels: {"description":"The order of the channels, and of `mean` and `std`.","enum":["rgb","bgr"],"type":"string","x-default":"rgb","x-group":"Values","x-order":13}
        rescale: {"description":"Divide by 255 before `(v - mean) / std`.","type":"boolean","x-default":true,"x-group":"Values","x-order":14}
        rescale_factor: {"description":"With `rescale`, multiply by this. The default is 1/255.","maximum":255,"minimum":0,"type":"number","x-default":0.00392156862745098,"x-group":"Values","x-order":15}
        arithmetic: {"description":"Whose rounding of `rescale`. transformers' torchvision backend uses `torch-fused`, which scales `mean` and `std` instead, or `torch-product` if it does not normalise.","enum":["numpy","torch-fused","torch-product"],"type":"string","x-default":"numpy","x-group":"Values","x-order":16}
        mean: {"description":"Three numbers, or one for all channels. At most 1 while `rescale` is on.","items":{"type":"number"},"type":"array","x-default":[0.485,0.456,0.406],"x-group":"Values","x-order":17}
        std: {"description":"Three numbers, or one for all channels. Every result must be finite.","items":{"type":"number"},"type":"array","x-default":[0.229,0.224,0.225],"x-group":"Values","x-order":18}
        layout: {"description":"Channels first or last in `pixel_values`.","enum":["chw","hwc"],"type":"string","x-default":"chw","x-group":"Values","x-order":19}
        dtype: {"description":"`float16` rounds the float32 value to nearest even. `uint8` is the resized pixels, not normalised.","enum":["float32","float16","uint8"],"type":"string","x-default":"float32","x-group":"Values","x-order":20}
        tokenizer: {"description":"An embedded tokenizer, `custom` for the one in the profile's own files, or `none` for a model that takes no text.","enum":["bert","clip","clip-openai","clip-owlvit","custom","none"],"type":"string","x-default":"bert","x-group":"Text","x-order":21}
        max_tokens: {"description":"The most tokens in an expression, from 2 to 512, its start and end tokens included.","maximum":512,"minimum":2,"type":"integer","x-default":20,"x-group":"Text","x-order":22}
        truncate: {"description":"Cut an expression that has more than `max_tokens`. Otherwise it is refused.","type":"boolean","x-default":true,"x-group":"Text","x-order":23}
        keep_sep: {"description":"Close a cut expression with the end token, such as `[SEP]`, as Hugging Face does. CGFormer's training drops it.","type":"boolean","x-default":false,"x-group":"Text","x-order":24}
        full_stop: {"description":"End each expression with a full stop, unless it has one. Grounding DINO needs it.","type":"boolean","x-default":false,"x-group":"Text","x-order":25}
        pad_to: {"description":"Pad the ids to `max_tokens`, or to the request's longest expression.","enum":["max_tokens","longest"],"type":"string","x-default":"max_tokens","x-group":"Text","x-order":26}
        token_dtype: {"description":"The type of the token tensors.","enum":["int64","int32"],"type":"string","x-default":"int64","x-group":"Text","x-order":27}
        resize_mask: {"description":"Resize, flip and pad masks and label with the image. Otherwise they stay as they came, for scoring.","type":"boolean","x-default":false,"x-group":"Annotations","x-order":28}
        mask_threshold: {"description":"`auto`, or a number from 1: mask values from this one up are foreground.","type":"string","x-default":"auto","x-group":"Annotations","x-order":29}
        mask_dtype: {"description":"The type of `masks`, `label` and `pixel_mask`.","enum":["int64","uint8","float32"],"type":"string","x-default":"int64","x-group":"Annotations","x-order":30}
        box_format: {"description":"How `boxes` are sent: as two corners, or as COCO's corner, width and height. The tensor always has corners.","enum":["xyxy","xywh"],"type":"string","x-default":"xyxy","x-group":"Annotations","x-order":31}
        max_boxes: {"description":"Pad each sample to this many boxes with zeros; more is an error. 0: no fixed number.","maximum":2147483647,"minimum":0,"type":"integer","x-default":0,"x-group":"Annotations","x-order":32}
        repeat_images: {"description":"Repeat a sample's tensors for each of its expressions, so that all first dimensions agree. `auto`: in the two `oip` formats.","enum":["auto","true","false"],"type":"string","x-default":"auto","x-group":"Reply","x-order":33}
        extra_outputs: {"description":"Tensors to give by default, where they apply, that otherwise `outputs` must ask for: `pixel_mask,token_type_ids`, or `none`.","items":{"type":"string"},"type":"array","x-default":[],"x-group":"Reply","x-order":34}
        outputs: {"description":"Which tensors, in which order, under which names: `pixel_values:image,input_ids`. By default, all that apply.","items":{"type":"string"},"type":"array","x-default":[],"x-group":"Reply","x-order":35}
        format: {"description":"The kind of reply. Without it, the `Accept` header decides.","enum":["json","summary","safetensors","npz","oip","oip-json","png"],"type":"string","x-default":"json","x-group":"Reply","x-order":36}
        recipe: {"description":"What the model predicts: one `mask` for each row, scored `boxes`, or `instances`, which are scored boxes with masks.","enum":["none","mask","boxes","instances"],"type":"string","x-default":"mask","x-group":"Restore","x-order":37}
        threshold: {"description":"Keep objects whose score is above this. For `recipe=mask`, keep pixels whose probability is.","maximum":1,"minimum":0,"type":"number","x-default":0.5,"x-group":"Restore","x-order":38}
        model_outputs: {"description":"The model's names for the outputs that the recipe reads, where they differ: `logits:output0,pred_boxes:output1`.","items":{"type":"string"},"type":"array","x-default":[],"x-group":"Restore","x-order":39}
        pairing: {"description":"The model takes a copy of the image for `each` expression, or all expressions `together` with one. Then an object names its `expression`.","enum":["each","together"],"type":"string","x-default":"each","x-group":"Restore","x-order":40}
        mask_classes: {"description":"For `recipe=mask`: 1 logit for each pixel, or 2, the background's and then the object's.","maximum":2,"minimum":1,"type":"integer","x-default":1,"x-group":"Restore","x-order":41}
        mask_values: {"description":"Resize a predicted mask after its sigmoid, or before it as `logits`.","enum":["probabilities","logits"],"type":"string","x-default":"probabilities","x-group":"Restore","x-order":42}
        mask_to_input: {"description":"How a predicted mask is first resized to the model's input, in torch's modes. `aligned` stands for `align_corners`.","enum":["none","nearest","bilinear","bilinear-aligned","bicubic","bicubic-aligned"],"type":"string","x-default":"none","x-group":"Restore","x-order":43}
        mask_to_photo: {"description":"How it is resized to the photo. A letterbox is undone with OpenCV's cubic `warpAffine` instead.","enum":["nearest","bilinear","bilinear-aligned","bicubic","bicubic-aligned"],"type":"string","x-default":"bicubic-aligned","x-group":"Restore","x-order":44}
        instance_mask_threshold: {"description":"For `recipe=instances`: keep pixels whose probability is above this.","maximum":1,"minimum":0,"type":"number","x-default":0.5,"x-group":"Restore","x-order":45}
        pred_box_format: {"description":"A predicted box is its centre and size, or two corners. Both are fractions of `pred_box_frame`.","enum":["cxcywh","xyxy"],"type":"string","x-default":"cxcywh","x-group":"Restore","x-order":46}
        pred_box_frame: {"description":"Predicted boxes are fractions of the `padded` input, or of its `unpadded` part, as in models that take a `pixel_mask`.","enum":["padded","unpadded"],"type":"string","x-default":"padded","x-group":"Restore","x-order":47}
    CollationOptions:
      type: object
      properties:
        steps: {"description":"The lengths to pad or cut to: the batch's `max` or `min`, or `IN,OUT` for features and tokens.","type":"string","x-default":"max","x-group":"Collation","x-order":0}
        input_pad_at: {"description":"Where features are padded, with 0.","enum":["start","end"],"type":"string","x-default":"start","x-group":"Collation","x-order":1}
        output_pad_at: {"description":"Where tokens are padded, with the last token of the request's first sample.","enum":["start","end"],"type":"string","x-default":"end","x-group":"Collation","x-order":2}
        outputs: {"description":"Which tensors, in which order, under which names: `pixel_values:image,input_ids`. By default, all that apply.","items":{"type":"string"},"type":"array","x-default":[],"x-group":"Reply","x-order":3}
        format: {"description":"The kind of reply. Without it, the `Accept` header decides.","enum":["json","summary","safetensors","npz","oip","oip-json"],"type":"string","x-default":"json","x-group":"Reply","x-order":4}
    # END GENERATED
