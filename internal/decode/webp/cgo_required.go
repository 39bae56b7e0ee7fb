//go:build !cgo

package webp

// Go's own decoders give other pixels, so there is no fallback. The compiler prints this text.
const _ int = "refprep needs cgo. Run `make run`, or install a C compiler, pkg-config, libjpeg-turbo, libwebp, libheif and libtiff (Debian: apt-get install gcc pkg-config libjpeg-dev libwebp-dev libheif-dev libtiff-dev) and build with CGO_ENABLED=1"
