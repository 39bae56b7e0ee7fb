#!/bin/sh
# Packs bin/refprep, with the docs and all that they link to, into the archive FILE.tar.gz that is named.
set -eu

archive=$1
name=$(basename "$archive" .tar.gz)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
folder=$stage/$name
mkdir -p "$folder" "$(dirname "$archive")"

# Each file keeps its path, so that the links and commands in the docs work in the archive too.
tar -cf - --exclude=__pycache__ --exclude='*_test.go' README.md CHANGELOG.md LICENSE NOTICE openapi.yaml docs examples deploy \
	web/static/sample.jpg web/static/sample-mask.png tokenizer/vocab/NOTICE tokenizer/vocab/LICENSE* | tar -xf - -C "$folder"
cp bin/refprep web/static/sample.jpg "$folder"
mkdir "$folder/bin"
ln -s ../refprep "$folder/bin/refprep"

go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/api | sort -u >"$stage/modules"
echo "go $(go env GOROOT)" >>"$stage/modules"
while read -r module source; do
	mkdir -p "$folder/licenses/$module"
	find "$source/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
		-exec install -m 644 {} "$folder/licenses/$module" \;
done <"$stage/modules"

tar -C "$stage" -czf "$archive" "$name"
echo "$archive"
