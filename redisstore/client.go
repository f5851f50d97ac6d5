// Package redisstore has all of Dibs's use of Redis: ranking claims, the leases that keep redemptions
// from racing, the limit on guessing codes, and the cache that all nodes share. Redis is never the
// source of truth: Postgres checks again whatever Redis admits.
//
// A Go file is prefixed with the feature under internal/ that it serves, and keys.go names every key.
// Whatever must be atomic is one script in lua/.
package redisstore

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// ErrUnavailable marks every failure to get an answer from Redis.
var ErrUnavailable = errors.New("redis is unavailable")

// Client talks to one Redis on behalf of one installation.
type Client struct {
	redis   redis.UniversalClient
	mode    Mode
	keys    keyspace
	leases  *pipeline
	waiters *waiters
}

// Open prepares a client. It does not wait for Redis, which may be down.
func Open(target Target, installationID, secret string) (*Client, error) {
	client, err := target.client()
	if err != nil {
		return nil, err
	}
	c := &Client{redis: client, mode: target.Mode, keys: keyspace{prefix: "dibs:" + installationID + ":", secret: []byte(secret)}}
	c.leases, c.waiters = newPipeline(client), listen(c.redis, c.keys.released())
	return c, nil
}

// Close first sends the releases that are queued.
func (c *Client) Close() error {
	c.leases.calls.Drain()
	return errors.Join(c.waiters.close(), c.redis.Close())
}

// itemsPerCommand keeps a command with four arguments for each item under 3,999 arguments, which is the limit of
// ElastiCache Serverless.
const itemsPerCommand = 900

func inChunks[Item any](items []Item, send func([]Item) error) error {
	for chunk := range slices.Chunk(items, itemsPerCommand) {
		if err := send(chunk); err != nil {
			return err
		}
	}
	return nil
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

//go:embed lua/*.lua
var sources embed.FS

// script loads a script, and inserts common.lua after its first line, which Redis needs for the flags.
func script(name string) *redis.Script {
	read := func(name string) string {
		source, err := sources.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		return string(source)
	}
	flags, body, _ := strings.Cut(read(name), "\n")
	return redis.NewScript(flags + "\n" + read("common") + body)
}

// driverLog keeps the driver's notes on reconnecting out of standard error.
type driverLog struct{}

func (driverLog) Printf(ctx context.Context, format string, values ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, values...))
}

func init() { redis.SetLogger(driverLog{}) }
