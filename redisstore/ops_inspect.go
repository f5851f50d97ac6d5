package redisstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// ErrMisconfigured marks a Redis that answers, but can never work with these settings.
var ErrMisconfigured = errors.New("do not fit this Redis")

var probeScript = script("probe")

// Ping checks that every master would take a write.
func (c *Client) Ping(ctx context.Context) error {
	return unavailable(c.eachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return probeScript.Run(ctx, master, nil).Err() }))
}

// CheckSettings returns a sentence for each way in which a master could lose what it has admitted.
func (c *Client) CheckSettings(ctx context.Context) (risks []string, err error) {
	var mu sync.Mutex
	err = c.eachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		found, err := checkMaster(ctx, master, c.mode)
		mu.Lock()
		defer mu.Unlock()
		risks = append(risks, found...)
		return err
	})
	if isMisconfiguration(err) {
		return nil, fmt.Errorf("%w: %w", ErrMisconfigured, err)
	}
	slices.Sort(risks)
	return slices.Compact(risks), err
}

// eachMaster visits the one master or, at the same time, all those of a Cluster.
func (c *Client) eachMaster(ctx context.Context, visit func(context.Context, *redis.Client) error) error {
	if cluster, ok := c.redis.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, visit)
	}
	return visit(ctx, c.redis.(*redis.Client))
}

// checkMaster relies on INFO, which the scripts need anyway, because managed services forbid CONFIG.
func checkMaster(ctx context.Context, master *redis.Client, mode Mode) (risks []string, err error) {
	info := master.InfoMap(ctx)
	// Valkey calls it server_mode.
	runsAs := Mode(cmp.Or(info.Item("Server", "redis_mode"), info.Item("Server", "server_mode")))
	if runsAs != mode && (runsAs == Cluster || runsAs == Sentinel) {
		return nil, fmt.Errorf("%w: it runs in the mode %s", ErrMisconfigured, runsAs)
	}
	// Redis Cloud and Redis Enterprise refuse this. If they refuse a ping too, the cause is another one.
	if err := probeScript.Run(ctx, master, nil).Err(); isMisconfiguration(err) && master.Ping(ctx).Err() == nil {
		return nil, fmt.Errorf("%w: it does not run a script that calls INFO, which is how a claim notices a restart or a failover: %s", ErrMisconfigured, err.Error())
	}
	if info.Err() != nil {
		return nil, info.Err()
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		risks = append(risks, "Redis may evict entrants when its memory is full: set maxmemory-policy to noeviction, not "+policy)
	}
	if info.Item("Persistence", "aof_enabled") != "1" {
		risks = append(risks, "Redis has no append-only file, so a restart forgets entrants: set appendonly to yes")
	} else if fsync := master.ConfigGet(ctx, "appendfsync").Val()["appendfsync"]; fsync != "" && fsync != "always" {
		risks = append(risks, "Redis answers before it has written, so a power cut forgets the last entrants: set appendfsync to always, not "+fsync)
	}
	return risks, nil
}

// isMisconfiguration tells a wrong password, mode, master name or certificate from a Redis that is down or busy.
func isMisconfiguration(err error) bool {
	if reply, ok := errors.AsType[redis.Error](err); ok {
		kind, _, _ := strings.Cut(reply.Error(), " ")
		return errors.Is(err, redis.Nil) || slices.Contains([]string{"ERR", "NOAUTH", "WRONGPASS", "NOPERM"}, kind) && !redis.IsMaxClientsError(err)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// This is how crypto/tls reports the server's alert, as for a client certificate that it rejects.
	network, _ := errors.AsType[*net.OpError](err)
	return untrusted || network != nil && network.Op == "remote error"
}

// campaignOrRoundKey matches a campaign's key and the keys of its rounds. It leaves out published winners, which
// expire and whose key names are never reused.
var campaignOrRoundKey = regexp.MustCompile(`\{(\d+)\}:(?:control|(\d+):(?:state|entrants|phones|journal))$`)

// ListRounds lists every campaign that has keys in Redis, with the numbers of the rounds that have.
func (c *Client) ListRounds(ctx context.Context) (map[int64][]int32, error) {
	var mu sync.Mutex
	found := map[int64][]int32{}
	err := c.eachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		keys := master.Scan(ctx, 0, c.keys.prefix+"{[0-9]*", scanChunkSize).Iterator()
		for key := range keys.Vals(ctx) {
			match := campaignOrRoundKey.FindStringSubmatch(key)
			if match == nil {
				continue
			}
			campaignID, _ := strconv.ParseInt(match[1], 10, 64)
			rounds := found[campaignID]
			if number, err := strconv.ParseInt(match[2], 10, 32); err == nil && !slices.Contains(rounds, int32(number)) {
				rounds = append(rounds, int32(number))
			}
			found[campaignID] = rounds
		}
		return keys.Err()
	})
	return found, unavailable(err)
}
