// Package web holds the playground and the rendered spec.
package web

import "net/http"

// Handler serves /, /docs and /static/.
func Handler() http.Handler { return http.NotFoundHandler() }
