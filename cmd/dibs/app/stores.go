package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/metrics"
	"github.com/dibs/dibs/redisstore"
	"github.com/dibs/dibs/worker"
)

// connectTimeout fails a start whose Postgres accepts the connection and then does not respond.
const connectTimeout = 30 * time.Second

// connections are the clients of the three stores, with the metrics and the tracer.
type connections struct {
	store  *db.Store
	redis  *redisstore.Client
	engine *worker.Engine

	metrics metrics.Handlers
	// tracer is nil if tracing is off.
	tracer trace.Tracer
}

// connect needs Postgres, which holds the installation id that prefixes the Redis keys. Redis and
// Temporal may be down.
func (s Stores) connect(ctx context.Context, tracer trace.Tracer) (_ *connections, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	store, err := s.openPostgres(ctx)
	if err != nil {
		return nil, err
	}
	c := &connections{store: store, tracer: tracer}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if err := store.CheckSchema(ctx); err != nil {
		return nil, err
	}
	id, secret, err := store.Installation(ctx)
	if err != nil {
		return nil, err
	}
	redis := redisstore.Target{URL: s.RedisURL, Mode: s.RedisMode}
	if redis.TLS, err = s.RedisTLS.load("DIBS_REDIS_TLS"); err != nil {
		return nil, err
	}
	if c.redis, err = redisstore.Open(redis, id, secret); err != nil {
		return nil, fmt.Errorf("DIBS_REDIS_URL %w", err)
	}
	if c.engine, err = s.openTemporal(ctx, tracer); err != nil {
		return nil, err
	}
	c.metrics = c.newMetrics()
	return c, nil
}

func (s Stores) openPostgres(ctx context.Context) (*db.Store, error) {
	store, err := db.Open(ctx, s.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("DIBS_DATABASE_URL %w", err)
	}
	if err := store.Connect(ctx); err != nil {
		store.Close()
		return nil, fmt.Errorf("the Postgres of DIBS_DATABASE_URL does not answer, or takes no writes: %w", err)
	}
	return store, nil
}

func (s Stores) openTemporal(ctx context.Context, tracer trace.Tracer) (_ *worker.Engine, err error) {
	// A key that was read from a file ends in a newline, which no header may have.
	target := worker.Target{Address: s.TemporalAddress, Namespace: s.TemporalNamespace, APIKey: strings.TrimSpace(s.TemporalAPIKey)}
	if target.TLS, err = s.TemporalTLS.load("DIBS_TEMPORAL_TLS"); err != nil {
		return nil, err
	}
	if target.TLS == nil && (s.TemporalOverTLS || target.APIKey != "") {
		target.TLS = new(tls.Config)
	}
	if err := target.CheckTLS(ctx); err != nil {
		return nil, fmt.Errorf("DIBS_TEMPORAL_TLS_* do not fit the server at DIBS_TEMPORAL_ADDRESS: %w", err)
	}
	engine, err := worker.Connect(target, tracer)
	if err != nil {
		return nil, fmt.Errorf("DIBS_TEMPORAL_ADDRESS: %w", err)
	}
	return engine, nil
}

func (c *connections) close() {
	if c.engine != nil {
		c.engine.Close()
	}
	if c.redis != nil {
		_ = c.redis.Close() // a lease that it fails to release expires by itself
	}
	c.store.Close()
}

// Migrate sets up the schema, the history's partitions and Temporal's search attributes. It is safe to repeat.
func Migrate(ctx context.Context, stores Stores) error {
	if err := stores.check(); err != nil {
		return err
	}
	store, err := stores.openPostgres(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Migrate(ctx); err != nil {
		return err
	}
	engine, err := stores.openTemporal(ctx, nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := engine.AddSearchAttributes(ctx); err != nil {
		return fmt.Errorf("prepare DIBS_TEMPORAL_NAMESPACE at DIBS_TEMPORAL_ADDRESS: %w", err)
	}
	return nil
}

// Verify returns a sentence for each promise that is broken. With repair, it first makes Postgres and Redis agree.
func Verify(ctx context.Context, stores Stores, repair bool) ([]string, error) {
	if err := stores.check(); err != nil {
		return nil, err
	}
	c, err := stores.connect(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer c.close()
	services := newServices(c, Config{})
	defer services.close()
	if repair {
		if err := services.verifier.Repair(ctx); err != nil {
			return nil, fmt.Errorf("repair: %w", err)
		}
	}
	return services.verifier.Verify(ctx)
}

// redisCheckTimeout is how long a start waits for Redis. It then goes on, since redemptions and reads work without it.
const redisCheckTimeout = 5 * time.Second

// checkRedis fails if Redis rejects the connection settings, and warns if it is configured so that it could lose entrants.
func checkRedis(ctx context.Context, redis *redisstore.Client) error {
	ctx, cancel := context.WithTimeout(ctx, redisCheckTimeout)
	defer cancel()
	risks, err := redis.CheckSettings(ctx)
	if errors.Is(err, redisstore.ErrMisconfigured) {
		return fmt.Errorf("DIBS_REDIS_URL, DIBS_REDIS_MODE or DIBS_REDIS_TLS_* %w", err)
	} else if err != nil {
		slog.Warn("the Redis of DIBS_REDIS_URL does not answer, so claims will be turned away", "error", err)
	}
	for _, risk := range risks {
		slog.Warn("UNSAFE REDIS: " + risk)
	}
	return nil
}
