// Package tracing sends OpenTelemetry traces, and says which request a workflow was started for.
package tracing

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	tracesPath = "/v1/traces"
	flushLimit = 5 * time.Second
)

// Start returns a tracer that sends to a collector's OTLP/HTTP endpoint, and a function that sends
// what is left. Spans wait in a bounded queue, and are dropped if the collector is slow or away.
func Start(ctx context.Context, endpoint string, ratio float64) (tracer trace.Tracer, stop func(), err error) {
	collector, err := url.Parse(endpoint)
	if err != nil {
		return nil, nil, err
	}
	collector.Path = strings.TrimSuffix(strings.TrimSuffix(collector.Path, "/"), tracesPath) + tracesPath
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(collector.String()))
	if err != nil {
		return nil, nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "dibs")), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service), sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(ratio))))
	return provider.Tracer("dibs"), func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

func warn(err error) { slog.Warn("could not send traces to DIBS_OTLP_ENDPOINT", "error", err) }
