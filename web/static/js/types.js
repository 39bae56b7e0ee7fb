// The shapes of the data that modules pass to each other.

/**
 * @typedef {object} Call A request to the API.
 * @property {string} path Relative to the server's root.
 * @property {Record<string, string>} query
 * @property {[string, string | File][]} [parts] A multipart body, which makes it a POST.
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
 * @property {boolean} keep_sep
 * @property {boolean} resize_mask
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
 *
 * @typedef {object} Meta
 * @property {ImageMeta[]} [images]
 * @property {{tokens: string[], truncated: boolean}[]} [expressions]
 * @property {Record<string, unknown>[]} [records]
 *
 * @typedef {object} Summary The reply to format=summary.
 * @property {Record<string, {dtype: string, shape: number[], data?: number[], min?: number, max?: number}>} tensors
 * @property {Meta} meta
 * @property {Options} options
 *
 * @typedef {object} Tensor
 * @property {number[]} shape
 * @property {number} bytes
 * @property {boolean} normalised False for integers.
 * @property {(index: number) => number} at Takes an index into the flat, row-major values.
 *
 * @typedef {object} Inspection All that the page shows of one request.
 * @property {Summary} summary
 * @property {Map<string, Tensor>} reply The tensors, under the names that the request gave them.
 * @property {Map<string, Tensor>} tensors Under their own names, with pixels and ids even if `outputs` leaves them out.
 * @property {string} timing The Server-Timing header.
 * @property {Meta["expressions"]} uncut The expressions with room for all tokens, if any was cut.
 * @property {{original: ImageBitmap, view: ImageBitmap}} [pictures]
 */

export {};
