version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, modernize, nilerr, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [rela]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
