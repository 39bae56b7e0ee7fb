# Debian 13 packages libheif's codecs as plug-ins, so the image has the decoders and not x265, the GPL encoder.
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY scripts/install-libraries.sh scripts/
RUN scripts/install-libraries.sh
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build VERSION="$VERSION" && strip bin/refprep

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libheif1 libheif-plugin-dav1d libheif-plugin-libde265 libjpeg62-turbo libtiff6 libwebp7 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/LICENSE /src/NOTICE /usr/share/doc/refprep/
COPY --from=build /src/tokenizer/vocab/LICENSE* /src/tokenizer/vocab/NOTICE /usr/share/doc/refprep/vocabulary/
COPY --from=build /src/bin/refprep /usr/local/bin/refprep
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV REFPREP_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["refprep", "--health-check"]
ENTRYPOINT ["refprep"]
