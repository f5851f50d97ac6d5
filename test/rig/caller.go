package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
)

// web bounds its connections, so that a thousand calls at once fit any limit on open files.
var web = &http.Client{Timeout: 90 * time.Second, Transport: &http.Transport{MaxConnsPerHost: 256, MaxIdleConnsPerHost: 256, IdleConnTimeout: 5 * time.Second}}

// Caller sends requests to one node with one credential. It is safe on any goroutine.
type Caller struct {
	URL, Credential string
	header          http.Header
}

// As returns a caller with another credential, or with none.
func (c Caller) As(credential string) Caller {
	c.Credential = credential
	return c
}

// AsUser returns a caller with a participant's token.
func (c Caller) AsUser(t testing.TB, userID string, segments ...string) Caller {
	t.Helper()
	claims := struct {
		jwt.RegisteredClaims
		Segments []string `json:"segments,omitempty"`
	}{jwt.RegisteredClaims{Subject: userID, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}, segments}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(JWTSecret))
	require.NoError(t, err)
	return c.As(token)
}

// AsRole returns a caller with a new key of that role.
func (c Caller) AsRole(t testing.TB, role client.Role) Caller {
	t.Helper()
	answer := c.Post("/v1/keys", JSON(client.KeyInput{Name: string(role), Role: role}))
	return c.As(Expect[client.Key](t, answer, http.StatusCreated).Key)
}

// With returns a caller that also sends a header.
func (c Caller) With(name, value string) Caller {
	header := http.Header{}
	maps.Copy(header, c.header)
	header.Set(name, value)
	c.header = header
	return c
}

// Get sends a GET.
func (c Caller) Get(path string) Answer { return c.Send(http.MethodGet, path, "") }

// Post sends a POST.
func (c Caller) Post(path, body string) Answer { return c.Send(http.MethodPost, path, body) }

// Patch sends a PATCH.
func (c Caller) Patch(path, body string) Answer { return c.Send(http.MethodPatch, path, body) }

// Send sends the body exactly as it is given.
func (c Caller) Send(method, path, body string) Answer {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{Err: err}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Credential != "" {
		request.Header.Set("Authorization", "Bearer "+c.Credential)
	}
	maps.Copy(request.Header, c.header)
	response, err := web.Do(request)
	if err != nil {
		return Answer{Err: err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: data, Err: err}
}

// Answer is what came back. Err says why nothing did.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	Err    error
}

// Outcome is the HTTP status and then the problem's code or the resource's status, as in
// "409 sold_out" and "202 ENTERED".
func (a Answer) Outcome() string {
	if a.Err != nil {
		return a.Err.Error()
	}
	var body struct{ Code, Status json.RawMessage }
	_ = json.Unmarshal(a.Body, &body) // a body that is no object has neither
	word := body.Status
	if a.Status >= http.StatusBadRequest {
		word = body.Code
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s", a.Status, bytes.Trim(word, `"`)))
}

// Tally counts answers by their Outcome.
func Tally(answers []Answer) map[string]int {
	counts := map[string]int{}
	for _, answer := range answers {
		counts[answer.Outcome()]++
	}
	return counts
}

// Expect requires the status, and returns the body.
func Expect[Body any](t testing.TB, answer Answer, status int) (body Body) {
	t.Helper()
	require.NoError(t, answer.Err)
	require.Equal(t, status, answer.Status, "%s", answer.Body)
	require.NoError(t, json.Unmarshal(answer.Body, &body), "%s", answer.Body)
	return body
}

// JSON writes one of the client's input types as a body.
func JSON[Input any](input Input) string {
	data, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	return string(data)
}
