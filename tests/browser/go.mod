module github.com/refprep/refprep/tests/browser

go 1.26.0

require (
	github.com/chromedp/cdproto v0.160.1
	github.com/chromedp/chromedp v0.24.0
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/refprep/refprep v0.0.0
)

replace github.com/refprep/refprep => ../..
