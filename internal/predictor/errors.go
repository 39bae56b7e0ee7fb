package predictor

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/refprep/refprep/internal/fault"
)

func failed(format string, args ...any) error {
	return fault.New(fault.PredictorFailed, format, args...)
}

// Broken returns the error for a call that ended in err before its reply was whole.
// The refusal in it names no address. The rest of its text does, and is for the log.
func Broken(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fault.New(fault.PredictorTimeout, "the model server did not answer in time (--deadline)")
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	problem := "ended the connection before its reply was whole, or does not speak HTTP/1.1"
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "dial" {
		problem = "cannot be reached"
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			problem += ": " + errno.Error()
		} else if _, ok := errors.AsType[*net.DNSError](err); ok {
			problem += ": its name does not resolve"
		}
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		problem = "has a certificate that refprep does not trust"
	}
	return fmt.Errorf("%w: %w", failed("the model server %s", problem), err)
}

// refusal returns the error for a reply other than 200, with the server's own message.
func (c *Client) refusal(reply *http.Response, what string) error {
	status := fmt.Sprintf("%d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	if reply.StatusCode/100 == 3 {
		return failed("the model server answered %s with a redirect (%s), which refprep does not follow. Give --predictor the final URL", what, status)
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 16<<10)) // Part of a message is better than none.
	var document struct{ Error string }
	if json.Unmarshal(text, &document) != nil || document.Error == "" {
		document.Error = string(text)
	}
	return failed("the model server answered %s with %s: %.500q", what, status, c.WithoutSecrets(strings.TrimSpace(document.Error)))
}

// WithoutSecrets blanks the credentials in a text that came from the server, which may repeat what it was sent.
func (c *Client) WithoutSecrets(text string) string {
	secrets := []string{c.key, c.url.RawQuery}
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		if password == "" { // Then the user is the token.
			password = user.Username()
		}
		secrets = append(secrets, basic, password)
	}
	const shortestToken = 8 // Blanking the 1 of ?version=1 everywhere would garble the message.
	for _, values := range c.url.Query() {
		for _, value := range values {
			if len(value) >= shortestToken {
				secrets = append(secrets, value)
			}
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
