package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"

	"github.com/dibs/dibs/internal/metrics"
)

// sdkMetrics puts the SDK's own metrics among the process's.
var sdkMetrics = sync.OnceValues(func() (client.MetricsHandler, error) {
	exporter, err := prometheus.New(prometheus.WithoutScopeInfo(), prometheus.WithoutTargetInfo(),
		prometheus.WithAggregationSelector(func(kind metric.InstrumentKind) metric.Aggregation {
			if kind == metric.InstrumentKindHistogram {
				return metric.AggregationExplicitBucketHistogram{Boundaries: metrics.LatencyBuckets}
			}
			return metric.DefaultAggregationSelector(kind)
		}))
	if err != nil {
		return nil, err
	}
	return opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter: metric.NewMeterProvider(metric.WithReader(exporter)).Meter("temporal"), UseMonotonicCounters: true,
		OnError: func(err error) { slog.Warn("a metric of the Temporal SDK is lost", "error", err) },
	}), nil
})

// LastSuccesses returns when each schedule last had a run succeed, or the zero time if Temporal has none on record.
func (e *Engine) LastSuccesses(ctx context.Context) (map[string]time.Time, error) {
	succeeded := make(map[string]time.Time, len(schedules))
	for _, s := range schedules {
		// Temporal lists the latest to close first.
		runs, err := e.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
			Query: fmt.Sprintf("TemporalScheduledById = '%s' AND ExecutionStatus = 'Completed'", s.id), PageSize: 1,
		})
		if err != nil {
			return nil, err
		}
		succeeded[s.id] = time.Time{}
		for _, run := range runs.GetExecutions() {
			succeeded[s.id] = run.GetCloseTime().AsTime()
		}
	}
	return succeeded, nil
}
