VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
REFPREP_LISTEN ?= 127.0.0.1:8080
PYTHON_ENV ?= $(CURDIR)/.cache/python
PYTHON := $(PYTHON_ENV)/bin/python
ARCHIVE = refprep-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

export CGO_ENABLED := 1
export REFPREP_BIN := $(CURDIR)/bin/refprep

.PHONY: run build test libraries generate dist python test-clients test-browser test-deploy differential bench load

run: build ## Start the server. FLAGS go to it.
	@echo "The playground is at http://$(REFPREP_LISTEN)/. In another terminal, try:"
	@echo "curl -F 'image=@$(CURDIR)/web/static/sample.jpg' -F 'expression=the dog on the left' 'http://$(REFPREP_LISTEN)/v1/preprocess?format=summary'"
	@exec bin/refprep --listen $(REFPREP_LISTEN) $(FLAGS)

build: libraries ## Build bin/refprep.
	go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/refprep ./cmd/api

test: build ## Run the Go tests, with the vector kernels and with their portable twins.
	go test -race ./...
	go test -tags purego ./...

libraries:
	@scripts/install-libraries.sh

generate: libraries ## Rebuild the kernels, and the options in openapi.yaml and the docs.
	go generate ./...

dist: build ## Pack a release archive into dist/.
	scripts/dist.sh dist/$(ARCHIVE).tar.gz

python: $(PYTHON_ENV)/.installed ## Install the Python libraries that the targets below use.

$(PYTHON_ENV)/.installed: scripts/environment.yml
	@command -v micromamba >/dev/null || { echo "Install micromamba: https://mamba.readthedocs.io" >&2; exit 1; }
	micromamba $(if $(wildcard $(PYTHON)),install,create) -y -q -p '$(PYTHON_ENV)' -f $<
	touch '$@'

test-clients: build python ## Run the examples and real Python clients against the server, and test the benchmark.
	'$(PYTHON)' -m pytest -q -p no:cacheprovider tests/python
	'$(PYTHON)' -m pytest -q -p no:cacheprovider bench

differential: build python ## Compare random requests with Pillow, OpenCV and tokenizers.
	'$(PYTHON)' tests/python/differential.py $(FLAGS)

test-browser: build ## Drive the playground in Chromium.
	cd tests/browser && go test -count=1 -timeout 30m ./...

test-deploy: build ## Check the Dockerfile and the Kubernetes manifests.
	cd tests/deploy && go test -count=1 ./...

bench: build python ## Race the Python servers, on the folder IMAGES or on generated images.
	'$(PYTHON)' bench/run.py $(if $(IMAGES),--images '$(IMAGES)') $(FLAGS)

load: build ## Run the overload, leak and restart scenarios, or those in FLAGS.
	go run ./tests/load $(FLAGS)
