package main

import (
	"bytes"
	"io"
	"net/http"

	"github.com/valyala/fasthttp"
)

// leanTransport carries vegeta's requests. Over net/http's, vegeta needs twice the processor time
// that Dibs does, and on a small machine ends up measuring its own queue.
type leanTransport struct{ *fasthttp.Client }

func newLeanClient(connections int) *http.Client {
	return &http.Client{Transport: leanTransport{&fasthttp.Client{
		MaxConnsPerHost: connections, MaxIdemponentCallAttempts: 1, ReadTimeout: answerLimit, WriteTimeout: answerLimit,
	}}}
}

func (t leanTransport) RoundTrip(asked *http.Request) (*http.Response, error) {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(asked.Method)
	request.SetRequestURI(asked.URL.String())
	for name, values := range asked.Header {
		request.Header.Set(name, values[0])
	}
	if asked.Body != nil {
		request.SetBodyStream(asked.Body, int(asked.ContentLength))
	}
	if err := t.Do(request, response); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: response.StatusCode(), Body: io.NopCloser(bytes.NewReader(bytes.Clone(response.Body())))}, nil
}
