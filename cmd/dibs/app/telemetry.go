package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/dibs/dibs/internal/metrics"
	"github.com/dibs/dibs/internal/tracing"
)

const (
	scrapeTimeout     = 15 * time.Second
	scrapeIdleTimeout = 2 * time.Minute
)

// TelemetrySettings configure metrics and traces.
type TelemetrySettings struct {
	MetricsListen string  `placeholder:"HOST:PORT" help:"Serve /metrics and /healthz here, without a key. A worker has no other port."`
	OTLPEndpoint  string  `name:"otlp-endpoint" placeholder:"URL" help:"Send traces to this OTLP/HTTP collector, as http://host:4318."`
	TraceRatio    float64 `default:"1" help:"The share of traces to send, from 0 to 1, where the caller has not decided."`
}

// Check names each setting that is wrong.
func (s TelemetrySettings) Check() error {
	var errs settingErrors
	errs.require(s.MetricsListen == "" || isHostPort(s.MetricsListen), "DIBS_METRICS_LISTEN must be a host and port, such as 127.0.0.1:9090")
	errs.require(s.OTLPEndpoint == "" || isWebURL(s.OTLPEndpoint), "DIBS_OTLP_ENDPOINT must be an http or https URL, such as http://127.0.0.1:4318")
	errs.require(s.TraceRatio >= 0 && s.TraceRatio <= 1, "DIBS_TRACE_RATIO must be from 0 to 1")
	return errors.Join(errs...)
}

// startTracing returns a nil tracer if no endpoint is set, which turns tracing off entirely.
func (n *Node) startTracing(ctx context.Context, settings TelemetrySettings) (trace.Tracer, error) {
	if settings.OTLPEndpoint == "" {
		return nil, nil
	}
	tracer, stop, err := tracing.Start(ctx, settings.OTLPEndpoint, settings.TraceRatio)
	if err != nil {
		return nil, fmt.Errorf("DIBS_OTLP_ENDPOINT: %w", err)
	}
	n.onStop(stop)
	return tracer, nil
}

func (c *connections) newMetrics() metrics.Handlers {
	return metrics.NewHandlers(metrics.Stores{
		Pings:       map[string]func(context.Context) error{"postgres": c.store.Ping, "redis": c.redis.Ping, "temporal": c.engine.Ping},
		Redemptions: c.store.RedemptionBacklog,
		Webhooks:    c.store.WebhookBacklog,
		Schedules:   c.engine.LastSuccesses,
		Losses: func(ctx context.Context) (rolledBack, rebuilt time.Time, err error) {
			losses, err := c.store.Losses(ctx, 1)
			if len(losses.Rebuilds) > 0 {
				rebuilt = losses.Rebuilds[0].RebuiltAt
			}
			return losses.Rollback.NoticedAt, rebuilt, err
		},
		Journal: func(ctx context.Context) (int64, error) {
			rounds, err := c.store.RoundsNotFinal(ctx)
			if err != nil {
				return 0, err
			}
			counts, err := c.redis.PeekCounts(ctx, rounds)
			var journaled int64
			for _, round := range counts {
				journaled += round.Journaled
			}
			return journaled, err
		},
	})
}

func (n *Node) serveMetrics(address string, handler http.Handler) error {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("DIBS_METRICS_LISTEN: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", handler)
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Handler: routes, ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: scrapeIdleTimeout}
	go func() { _ = server.Serve(listener) }() // it ends only when it is closed
	n.onStop(func() { _ = server.Close() })
	slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return nil
}
