package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/bench/stage"
	"github.com/dibs/dibs/client"
)

// send calls the server as its admin, and ends the run unless it succeeds. Without a body it is a GET.
func (b *bench) send(path string, body io.Reader) io.ReadCloser {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request := must.Get(http.NewRequestWithContext(b.ctx, method, b.node.URL+path, body))
	request.Header.Set("Authorization", "Bearer "+stage.AdminKey)
	response, err := http.DefaultClient.Do(request)
	must.Do(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s %s: %s", method, path, must.Get(io.ReadAll(response.Body))))
	}
	return response.Body
}

func (b *bench) fetch(path string, body io.Reader) []byte {
	answer := b.send(path, body)
	defer answer.Close()
	return must.Get(io.ReadAll(answer))
}

func decode[Answer any](data []byte) (answer Answer) {
	must.Do(json.Unmarshal(data, &answer))
	return answer
}

func text(format string, args ...any) io.Reader {
	return strings.NewReader(fmt.Sprintf(format, args...))
}

func campaignPath(id int64, under string) string { return fmt.Sprintf("/v1/campaigns/%d%s", id, under) }

func (b *bench) createCampaign(kind, prefix string) int64 {
	return decode[client.Campaign](b.fetch("/v1/campaigns", text(`{"kind": %q, "prefix": %q, "name": "Bulk", "totalLimit": -1,
		"reward": {"type": "DISCOUNT_AMOUNT", "amount": 1000}, "currency": "KRW", "validUntil": "2099-12-31"}`, kind, prefix))).ID
}
