#!/bin/sh
# Installs the C compiler and libraries that refprep builds with, if any is missing.
set -eu

missing=""
command -v "${CC:-cc}" >/dev/null || missing="$missing a-C-compiler"
if command -v pkg-config >/dev/null; then
	for library in libjpeg libwebp libheif libdeflate; do
		pkg-config --exists "$library" || missing="$missing $library"
	done
else
	missing="$missing pkg-config"
fi
[ -n "$missing" ] || exit 0
echo "refprep needs these to build:$missing"

as_root() {
	echo "+ $*"
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v apt-get >/dev/null; then
	as_root apt-get update
	# Newer releases keep libheif's decoders in packages of their own.
	decoders=$(apt-cache search --names-only '^libheif-plugin-(libde265|dav1d)$' | cut -d' ' -f1)
	# shellcheck disable=SC2086
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
		gcc libc6-dev pkg-config libjpeg-dev libwebp-dev libheif-dev libdeflate-dev $decoders
elif command -v dnf >/dev/null; then
	as_root dnf install -y gcc pkgconf-pkg-config libjpeg-turbo-devel libwebp-devel libheif-devel libdeflate-devel
elif command -v apk >/dev/null; then
	as_root apk add gcc musl-dev pkgconf libjpeg-turbo-dev libwebp-dev libheif-dev libdeflate-dev
elif command -v pacman >/dev/null; then
	as_root pacman -S --needed --noconfirm gcc pkgconf libjpeg-turbo libwebp libheif libdeflate
elif command -v brew >/dev/null; then
	brew install pkgconf jpeg-turbo webp libheif libdeflate
else
	echo "Install a C compiler, pkg-config, and the headers of libjpeg-turbo, libwebp, libheif and libdeflate." >&2
	exit 1
fi
