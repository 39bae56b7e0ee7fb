// Package preprocess turns images, expressions, masks, labels and boxes into the tensors that a
// model was trained on, equal to the Python pipelines to the bit. It knows nothing of HTTP or of reply formats.
//
// [Process] does the whole job for one sample. For batches, limits of your own, or to learn the cost beforehand,
// take its steps apart: resolve [Options] from [Profiles], plan with [PlanImages], and call [Plan.Run].
// Planning reads only headers, options and text, and knows every shape and the memory needed.
//
// Bad input gives an [*Error], whose Code says what kind of fault it is.
package preprocess
