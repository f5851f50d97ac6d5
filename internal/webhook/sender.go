// Package webhook calls the shop's endpoints. Endpoints registers them, Outbox sends them the
// messages that transactions have stored, Rewards sends and logs the calls for rewards, and Sender makes each call.
//
// The topics and their payloads are in package coupon, and package db stores each message together
// with the change that it tells of.
package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/dibs/dibs/coupon"
)

const (
	// idleConnections is enough for the reward calls and the webhooks that one endpoint gets at once.
	idleConnections = 128
	// maxAnswerBytes is how much of an answer is read, only so that its connection can be used again.
	maxAnswerBytes = 4096
)

// envelope is the body of a call.
type envelope[Data any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Sender makes calls that are signed as Standard Webhooks. They time out, follow no redirect, and by
// default reach public addresses only.
type Sender struct {
	client       *http.Client
	allowPrivate bool
}

// NewSender makes a sender. It uses no proxy, which would hide from it whom it dials.
func NewSender(allowPrivate bool) *Sender {
	dialer := &net.Dialer{}
	if !allowPrivate {
		dialer.Control = dialPublicOnly
	}
	return &Sender{allowPrivate: allowPrivate, client: &http.Client{
		Timeout:       coupon.CallTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 30 * time.Second},
	}}
}

// NewSecret returns a signing secret in the standard's form.
func NewSecret() string {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // documented never to fail
	return "whsec_" + base64.StdEncoding.EncodeToString(secret)
}

// sendReward makes one attempt, and returns its line of the log. The error is nil for a 2xx. It quotes neither the
// URL, which may hold a token, nor the answer, which may repeat a code.
func (s *Sender) sendReward(ctx context.Context, to coupon.Endpoint, call coupon.RewardCall, now time.Time) (coupon.CallResult, error) {
	body, _ := json.Marshal(envelope[coupon.RewardData]{Type: call.Type, Timestamp: call.Timestamp.UTC(), Data: call.Data}) // it has only texts and finite numbers
	result, err := s.post(ctx, to, call.ID, body, now)
	switch status := result.HTTPStatus; {
	case err != nil:
		return unanswered(err), fmt.Errorf("call endpoint %d: %w", to.ID, withoutQuotes(err))
	case result.Accepted():
		return result, nil
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return result, fmt.Errorf("%w: endpoint %d answered %d", coupon.ErrCallRefused, to.ID, status)
	default:
		return result, fmt.Errorf("endpoint %d answered %d", to.ID, status)
	}
}

func unanswered(err error) coupon.CallResult {
	// A certificate's error repeats its names, which may have bytes that Postgres cannot hold.
	return coupon.CallResult{Error: strings.ToValidUTF8(strings.ReplaceAll(withoutQuotes(err).Error(), "\x00", ""), "")}
}

// withoutQuotes keeps the causes that say how the network failed. The others of net/http repeat
// the URL, or the part of an answer that it could not parse.
func withoutQuotes(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	for _, plain := range []error{context.DeadlineExceeded, context.Canceled, http.ErrSchemeMismatch} {
		if errors.Is(err, plain) {
			return plain
		}
	}
	return errors.New("no valid HTTP answer came")
}

// sendMessage makes one attempt, and returns its line of the delivery log.
func (s *Sender) sendMessage(ctx context.Context, to coupon.Endpoint, message coupon.Message, now time.Time) coupon.CallResult {
	body, _ := json.Marshal(envelope[json.RawMessage]{Type: string(message.Topic), Timestamp: message.CreatedAt, Data: message.Data}) // the data comes from a jsonb column
	result, err := s.post(ctx, to, message.String(), body, now)
	if err != nil {
		return unanswered(err)
	}
	return result
}

func (s *Sender) post(ctx context.Context, to coupon.Endpoint, id string, body []byte, now time.Time) (none coupon.CallResult, err error) {
	secrets := to.Secrets(now)
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return none, err
		}
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return none, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return none, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Dibs")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	answer, err := s.client.Do(request)
	if err != nil {
		return none, err
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, maxAnswerBytes)
	return coupon.CallResult{HTTPStatus: int32(answer.StatusCode), RetryAfter: retryAfter(answer.Header.Get("Retry-After"), now)}, nil
}

// retryAfter reads a number of seconds or a date, and returns 0 for anything else.
func retryAfter(header string, now time.Time) time.Duration {
	var wait time.Duration
	// A number that is too large is read as the largest that fits.
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = date.Sub(now)
	}
	return min(max(wait, 0), coupon.MaxRetryAfter)
}
