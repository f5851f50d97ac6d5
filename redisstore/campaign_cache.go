package redisstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
)

// minDocumentTTL keeps an expired campaign cached for the requests that still ask about it.
const minDocumentTTL = time.Hour

// ErrNotCached says that Redis has no copy, one from before a restart, or one below the version that the caller has.
var ErrNotCached = errors.New("not in the shared cache")

var (
	publishScript = script("publish_document")
	fetchScript   = script("fetch_document")
)

// PublishCampaign stores a campaign that was just read from Postgres, for the claim script and for
// the other nodes. It replaces only a lower version of the same campaign. If Redis has anything else
// that differs, that stays, and is returned.
func (c *Client) PublishCampaign(ctx context.Context, campaign *coupon.Campaign) (other *coupon.Campaign, err error) {
	cached := *campaign
	cached.Code = "" // no code sits in Redis, and nothing that is served from the cache needs this one
	fields := []string{"kind", string(campaign.Kind), "barred", string(campaign.ClaimsBlocked())}
	if campaign.SelectsAtClosing() {
		fields = append(fields, "selection", fmt.Sprintf("%d %d %t", campaign.Waitlist, 1000*campaign.DrawSeconds, campaign.CapsWins()))
	}
	for _, round := range campaign.Rounds {
		if !round.Archived {
			fields = append(fields, fmt.Sprintf("round:%d", round.Number),
				fmt.Sprintf("%d %d %d", round.OpensAt.UnixMilli(), round.ClosesAt.UnixMilli(), round.Places()))
		}
	}
	return publish(ctx, c.redis, c.keys.campaign(campaign.ID), campaign.Version, campaign.CreatedAt.UnixMicro(), ttlOf(campaign), &cached, fields)
}

// Campaign returns the cached campaign, or known itself if that has the same version.
func (c *Client) Campaign(ctx context.Context, id int64, known *coupon.Campaign) (*coupon.Campaign, error) {
	if known == nil {
		return fetch(ctx, c.redis, c.keys.campaign(id), -1, known)
	}
	return fetch(ctx, c.redis, c.keys.campaign(id), known.Version, known)
}

// DeleteCampaign drops some of a campaign's rounds, and then the cached campaign, whatever its version.
func (c *Client) DeleteCampaign(ctx context.Context, id int64, rounds []int32) error {
	for _, number := range rounds {
		if err := c.DeleteRound(ctx, coupon.RoundID{Campaign: id, Number: number}); err != nil {
			return err
		}
	}
	return unavailable(c.redis.Unlink(ctx, c.keys.campaign(id), c.keys.contended(id)).Err())
}

// PublishCatalog stores the list of events that was just read from Postgres.
func (c *Client) PublishCatalog(ctx context.Context, catalog *coupon.Catalog) error {
	_, err := publish(ctx, c.redis, c.keys.catalog(), catalog.Version, 0, minDocumentTTL, catalog, nil)
	return err
}

// Catalog returns the cached list of events, or known itself if that has the same version.
func (c *Client) Catalog(ctx context.Context, known *coupon.Catalog) (*coupon.Catalog, error) {
	if known == nil {
		return fetch(ctx, c.redis, c.keys.catalog(), -1, known)
	}
	return fetch(ctx, c.redis, c.keys.catalog(), known.Version, known)
}

// DeleteCatalog drops the cached list of events, whatever its version.
func (c *Client) DeleteCatalog(ctx context.Context) error {
	return unavailable(c.redis.Del(ctx, c.keys.catalog()).Err())
}

func ttlOf(campaign *coupon.Campaign) time.Duration {
	return max(campaign.ValidUntil.Sub(clock.Now()), minDocumentTTL)
}

// publish returns the document that stays in this one's place, or nil. origin tells apart two campaigns that were
// given the same id, before and after Postgres lost the first.
func publish[Document any](ctx context.Context, to redis.Scripter, key string, version, origin int64, ttl time.Duration, document *Document, fields []string) (*Document, error) {
	encoded, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	args := append([]string{fmt.Sprint(version), fmt.Sprint(origin), string(encoded), fmt.Sprint(ttl.Milliseconds())}, fields...)
	return decode[Document](publishScript.Run(ctx, to, []string{key}, args), nil)
}

func fetch[Document any](ctx context.Context, from redis.Scripter, key string, knownVersion int64, known *Document) (*Document, error) {
	return decode(fetchScript.Run(ctx, from, []string{key}, knownVersion), known)
}

func decode[Document any](reply *redis.Cmd, ifEmpty *Document) (*Document, error) {
	encoded, err := reply.Text()
	if err != nil {
		return nil, fetchError(err)
	}
	if encoded == "" {
		return ifEmpty, nil
	}
	document := new(Document)
	return document, json.Unmarshal([]byte(encoded), document)
}

func fetchError(err error) error {
	if errors.Is(err, redis.Nil) {
		return ErrNotCached
	}
	return unavailable(err)
}
