// The shapes of the data that modules pass to each other.

/**
 * @typedef {Record<string, string | string[]>} Query
 *
 * @typedef {object} Call A request to the API.
 * @property {string} path Relative to the server's root.
 * @property {Query} query
 * @property {[string, string | File][]} [parts] A multipart body, which makes it a POST.
 *
 * @typedef {object} Source What a form asks the page to show.
 * @property {"upload" | "text" | "record" | "sound"} kind
 * @property {Call} call
 * @property {string[]} [planes] Which of the tensors masks and label it has.
 * @property {boolean} [recordHasText]
 *
 * @typedef {object} Schema A JSON Schema, as far as openapi.yaml uses it.
 * @property {string} [$ref]
 * @property {string} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {string[]} [enum]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 *
 * @typedef {Schema & {"x-group": string, "x-order": number, "x-default": unknown}} OptionSchema
 *
 * @typedef {object} KnownOptions The options that decide how a reply is read.
 * @property {string} profile
 * @property {"chw" | "hwc"} layout
 * @property {"rgb" | "bgr"} channels
 * @property {number[]} mean
 * @property {number[]} std
 * @property {boolean} rescale
 * @property {boolean} auto_orient
 * @property {boolean} resize_mask
 * @property {string} box_format
 * @property {string} repeat_images
 * @property {boolean} [predictor] Whether the profile has a model server.
 * @property {string[]} outputs
 *
 * @typedef {KnownOptions & Record<string, unknown>} Options
 *
 * @typedef {object} ImageMeta
 * @property {string} format
 * @property {number} orientation
 * @property {boolean} exact
 * @property {boolean} flip
 * @property {number[]} ori_shape
 * @property {number[]} img_shape
 * @property {number[]} pad_shape
 * @property {number[]} [window] With a crop or a letterbox: x1, y1, x2, y2 of the input, in the photo's pixels.
 *
 * @typedef {{code: string, field: string, detail: string}} Warning
 * @typedef {{tokens: string[], truncated: boolean}} Expression
 * @typedef {{dtype: string, shape: number[], data?: number[], min?: number, max?: number}} ListedTensor
 *
 * @typedef {object} Meta
 * @property {ImageMeta[]} [images]
 * @property {Expression[]} [expressions]
 * @property {Record<string, unknown>[]} [records]
 * @property {Warning[]} [warnings]
 *
 * @typedef {{tensors: Record<string, ListedTensor>, meta: Meta}} Result The reply to format=json.
 * @typedef {Result & {options: Options}} Summary The reply to format=summary.
 *
 * @typedef {object} Tensor
 * @property {number[]} shape
 * @property {boolean} normalised False for integers.
 * @property {(index: number) => number} at Takes an index into the flat, row-major values.
 *
 * @typedef {object} TextInspection
 * @property {Result["tensors"]} tensors Every token tensor, under its own name.
 * @property {Expression[]} expressions
 * @property {Expression[]} [uncut] The expressions with room for all tokens, if any was cut.
 * @property {Warning[]} warnings
 *
 * @typedef {object} Inspection All that the page shows of one request.
 * @property {Summary} summary Of an upload, its token tensors are those of a stand-in expression.
 * @property {string} timing The Server-Timing header.
 * @property {TextInspection} [text]
 * @property {{original: ImageBitmap, view: ImageBitmap, tensors: Map<string, Tensor>}} [image] Its masks and label follow the image.
 * @property {Tensor} [features] Of a sound.
 *
 * @typedef {object} Found An object that a model found, in pixels of the upright photo.
 * @property {number[]} box
 * @property {number} [score]
 * @property {number} [area]
 * @property {number} [expression] Its index, where one result holds the objects of all.
 * @property {{size: number[], counts: string}} [mask] COCO's compressed RLE.
 */

export {};
