package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dibs/dibs/test/faults/history"
	"github.com/dibs/dibs/test/rig"
)

const (
	// operationLimit is how long an operation may go without a final answer. It covers a redemption
	// that waits for catch-up more than once.
	operationLimit = 4 * time.Minute
	// shortTimeout makes a request be sent again while the first may still be at work.
	shortTimeout, longTimeout = time.Second, 20 * time.Second
	reconnectAfter            = 100 * time.Millisecond
)

// user is one client, for one goroutine.
type user struct {
	*Workload
	random *rand.Rand
}

func (w *Workload) newUser(seeds *rand.Rand) *user {
	return &user{w, rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))}
}

func (u *user) oneIn(n int) bool { return u.random.IntN(n) == 0 }

// operation is a request, which is the same in every repeat.
type operation struct {
	history.Request
	method, path, body, key string
	// accepts accepts an answer that would otherwise be followed by a repeat.
	accepts func(*history.Call) bool
}

// do repeats an operation, on any node, until it has a final answer.
func (u *user) do(op operation) *history.Call {
	timeout := longTimeout
	if u.oneIn(2) {
		timeout = shortTimeout
	}
	for began, repeat := time.Now(), false; ; repeat, timeout = true, min(2*timeout, longTimeout) {
		call, retryAfter := u.send(op, u.random.IntN(len(u.urls)), timeout, repeat)
		if final(call) || op.accepts != nil && op.accepts(call) || !sleep(u.t.Context(), retryAfter) {
			return call
		}
		if time.Since(began) > operationLimit && !u.gaveUp.Swap(true) {
			u.t.Errorf("no final answer in %s:\n%s", operationLimit, call)
		}
		if u.gaveUp.Load() {
			return call
		}
	}
}

func final(call *history.Call) bool {
	switch call.Status {
	case http.StatusAccepted:
		return call.Kind == history.Enter || call.Kind == history.Generate
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	default:
		return call.Status < http.StatusInternalServerError
	}
}

// send makes one request, and records it.
func (w *Workload) send(op operation, node int, timeout time.Duration, repeat bool) (call *history.Call, retryAfter time.Duration) {
	call = &history.Call{Request: op.Request, Node: node, Repeat: repeat, Span: history.Span{From: w.Now()}}
	call.Keyed = op.key != ""
	answer := w.exchange(op, node, timeout)
	call.To = w.Now()
	defer w.record(call)
	if answer.Err != nil {
		return call, reconnectAfter
	}
	call.Status = answer.Status
	assert.NoError(w.t, read(call, answer.Body), "%s", answer.Body)
	seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After")) // 0 if there is none
	return call, cmp.Or(time.Duration(seconds)*time.Second, reconnectAfter)
}

func (w *Workload) exchange(op operation, node int, timeout time.Duration) rig.Answer {
	ctx, cancel := context.WithTimeout(w.t.Context(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, op.method, w.urls[node]+op.path, strings.NewReader(op.body))
	if err != nil {
		return rig.Answer{Err: err}
	}
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	request.Header.Set("Content-Type", "application/json")
	if op.key != "" {
		request.Header.Set("Idempotency-Key", op.key)
		request.GetBody = nil // or net/http would repeat the request by itself, off the record
	}
	response, err := w.web.Do(request)
	if err != nil {
		return rig.Answer{Err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return rig.Answer{Status: response.StatusCode, Header: response.Header, Body: body, Err: err}
}

// read fills in the answer from a problem or from any resource.
func read(call *history.Call, body []byte) error {
	if !call.Accepted() {
		var problem struct{ Code string }
		err := json.Unmarshal(body, &problem)
		call.Word = problem.Code
		return err
	}
	var resource struct {
		ID                 json.RawMessage
		Status, CouponCode string
		Refund             int64
		Coupon             struct{ Code, UserID, PartnerCode string }
		Items              []struct{ CouponCode string }
	}
	err := json.Unmarshal(body, &resource)
	call.Word = resource.Status
	switch {
	case call.Kind == history.Create:
		return cmp.Or(err, json.Unmarshal(resource.ID, &call.Campaign))
	case call.Kind == history.Generate:
		return cmp.Or(err, json.Unmarshal(resource.ID, &call.Job))
	case call.Kind == history.Prize && len(resource.Items) > 0:
		call.Code = resource.Items[len(resource.Items)-1].CouponCode
	case call.Kind == history.Prize:
		call.PartnerCode = resource.Coupon.PartnerCode
	case call.Kind == history.Return:
		call.Refund = resource.Refund
	case call.Order != "":
		return cmp.Or(err, json.Unmarshal(resource.ID, &call.Redemption))
	case resource.CouponCode != "":
		call.Code, call.Owner = resource.CouponCode, call.User
	default:
		call.Code, call.Owner = resource.Coupon.Code, resource.Coupon.UserID
	}
	return err
}
