#!/bin/sh
# Installs the C compiler, libraries and image decoders that refprep builds with, if any is missing or too old.
# It fails only if refprep cannot be built. Without a decoder for HEIC or AVIF, refprep refuses that format alone.
set -eu

compiler=${CC:-cc}
libraries="libjpeg libwebp libheif>=1.12 libtiff-4>=4.1"

# Prints what the build lacks, one thing a line.
missing_to_build() {
	command -v "${compiler%% *}" >/dev/null || echo "a C compiler"
	command -v pkg-config >/dev/null || { echo "pkg-config" && return; }
	for library in $libraries; do
		name=${library%%>=*} oldest=${library#*>=}
		if ! pkg-config --exists "$name"; then
			echo "the headers of $name"
		elif [ "$name" != "$library" ] && ! pkg-config --atleast-version="$oldest" "$name"; then
			echo "$name $oldest or later (this is $(pkg-config --modversion "$name"))"
		fi
	done
}

# Prints the formats that libheif has no decoder for. Its decoders may be plug-ins, so only libheif itself can tell.
missing_formats() {
	work=$(mktemp -d)
	cat >"$work/probe.c" <<-'EOF'
		#include <libheif/heif.h>
		#include <stdio.h>
		int main(void) {
		#if LIBHEIF_NUMERIC_VERSION >= 0x010d0000
		  heif_init(NULL);
		#endif
		  if (!heif_have_decoder_for_format(heif_compression_HEVC)) puts("HEIC");
		  if (!heif_have_decoder_for_format(heif_compression_AV1)) puts("AVIF");
		}
	EOF
	# A cross-compiler's program cannot run here, and then nothing is known to be missing.
	# shellcheck disable=SC2046,SC2086
	{ $compiler -o "$work/probe" "$work/probe.c" $(pkg-config --cflags --libs libheif) && "$work/probe"; } 2>/dev/null || true
	rm -r "$work"
}

as_root() {
	echo "+ $*"
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Where libheif's decoders are packages of their own, these install libde265 for HEIC and dav1d for AVIF.
# libheif prefers dav1d to libaom, and it is the faster.
# shellcheck disable=SC2046
install_packages() {
	if command -v apt-get >/dev/null; then
		as_root apt-get update &&
			as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
				gcc libc6-dev pkg-config libjpeg-dev libwebp-dev libheif-dev libtiff-dev \
				$(apt-cache search --names-only '^libheif-plugin-(libde265|dav1d)$' | cut -d' ' -f1)
	elif command -v dnf >/dev/null; then
		packages="gcc pkgconf-pkg-config libjpeg-turbo-devel libwebp-devel libheif-devel libtiff-devel"
		freeworld=$(dnf -q repoquery --queryformat '%{name}\n' libheif-freeworld | sort -u)
		# Without RPM Fusion there is no decoder to add, and so no reason to ask for a password at every build.
		# shellcheck disable=SC2086
		[ -z "$(missing_to_build)$freeworld" ] || as_root dnf install -y $packages $freeworld
	elif command -v apk >/dev/null; then
		as_root apk update &&
			as_root apk add gcc musl-dev linux-headers pkgconf libjpeg-turbo-dev libwebp-dev libheif-dev tiff-dev \
				$(apk search -q -x libheif-libde265 libheif-dav1d)
	elif command -v pacman >/dev/null; then
		as_root pacman -S --needed --noconfirm gcc pkgconf libjpeg-turbo libwebp libheif libtiff libde265 dav1d
	elif command -v brew >/dev/null; then
		brew install pkgconf jpeg-turbo webp libheif libtiff
	else
		echo "This system has no package manager that the script knows." >&2
	fi
}

list() { printf '%s\n' "$1" | sed 's/^/  /'; }

missing=$(missing_to_build)
[ -n "$missing" ] || missing=$(missing_formats | sed 's/^/a decoder for /')
[ -n "$missing" ] || exit 0
echo "refprep needs:"
list "$missing"
install_packages || true # What counts is what is still missing.

missing=$(missing_to_build)
if [ -n "$missing" ]; then
	{
		echo "refprep cannot be built until you install:"
		list "$missing"
		echo "If this system's packages are too old, build the container with 'docker build .', or install the libraries"
		echo "from conda-forge, with their lib folder in LD_LIBRARY_PATH and its pkgconfig folder in PKG_CONFIG_PATH."
	} >&2
	exit 1
fi
for format in $(missing_formats); do
	case $format in
	HEIC) remedy="libde265 plug-in. On Fedora, enable RPM Fusion and install libheif-freeworld" ;;
	*) remedy="dav1d plug-in" ;;
	esac
	echo "refprep will build, but will refuse $format files until you install libheif's $remedy." >&2
done
