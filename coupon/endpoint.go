package coupon

import (
	"slices"
	"strings"
	"time"
)

// Endpoint is a URL of the shop that Dibs calls, with the secret that signs the calls.
// Its JSON form is hashed for idempotency, so a new field needs omitempty and the order must not change.
type Endpoint struct {
	ID        int64     `json:"ID"`
	URL       string    `json:"URL"`
	Secret    string    `json:"Secret"`
	Events    []Topic   `json:"Events"`
	CreatedAt time.Time `json:"CreatedAt"`
	// Disabled is true after the endpoint has answered a webhook with 410, until it is edited or its messages are replayed.
	Disabled bool `json:"-"`
	// FormerSecrets are those that rotations have replaced, oldest first.
	FormerSecrets []FormerSecret `json:"-"`
}

const (
	formerSecretLasts = 24 * time.Hour
	maxFormerSecrets  = 10
)

// FormerSecret signs beside the current one until its time is up. Its JSON form is stored.
type FormerSecret struct {
	Secret string    `json:"secret"`
	Until  time.Time `json:"until"`
}

// Rotate replaces the secret. Every secret of the last day keeps signing, so that a request which is sent again after
// a lost answer does not lock out a receiver that still has the first.
func (e *Endpoint) Rotate(secret string, now time.Time) error {
	e.FormerSecrets = slices.DeleteFunc(e.FormerSecrets, func(former FormerSecret) bool { return !now.Before(former.Until) })
	if len(e.FormerSecrets) >= maxFormerSecrets {
		return TryLater(RateLimited, "The secret has been replaced 10 times within a day.", e.FormerSecrets[0].Until.Sub(now))
	}
	e.Secret, e.FormerSecrets = secret, append(e.FormerSecrets, FormerSecret{e.Secret, now.Add(formerSecretLasts)})
	return nil
}

// Secrets returns those that sign a call, the current one first.
func (e Endpoint) Secrets(now time.Time) []string {
	secrets := []string{e.Secret}
	for _, former := range e.FormerSecrets {
		if now.Before(former.Until) {
			secrets = append(secrets, former.Secret)
		}
	}
	return secrets
}

// EndpointInput is a new endpoint, or the changes to one. A nil field was not sent.
type EndpointInput struct {
	URL    *string
	Events *[]string
}

// Subscription validates the topics that an endpoint subscribes to, and returns each once, in the order of Topics.
func (p *Problems) Subscription(field string, raw []string) []Topic {
	wanted := map[Topic]bool{}
	for _, name := range raw {
		wanted[Topic(strings.ToLower(strings.TrimSpace(name)))] = true
	}
	topics := slices.DeleteFunc(slices.Clone(Topics), func(topic Topic) bool { return !wanted[topic] })
	p.Require(len(topics) == len(wanted), field, "may hold only "+ListOf(Topics, "and"))
	return topics
}

// EndpointWorkflowID names the one workflow that delivers an endpoint's messages.
func EndpointWorkflowID(endpointID int64) string { return "endpoint-" + decimal(endpointID) }
