// Package worker connects Dibs to Temporal: it starts workflows, runs them, and keeps the
// schedules and search attributes that they need.
package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/tracing"
	"github.com/dibs/dibs/workflows"
)

// Engine is a connection to one Temporal namespace. It starts the workflows that the feature packages ask for.
type Engine struct {
	client    client.Client
	namespace string
	tracer    trace.Tracer
}

// Connect prepares a connection. It does not wait for Temporal, which may be down. The tracer may be nil.
func Connect(target Target, tracer trace.Tracer) (_ *Engine, err error) {
	options := target.options()
	options.Logger = log.NewStructuredLogger(slog.New(warningsOnly{slog.Default().Handler()}))
	if options.MetricsHandler, err = sdkMetrics(); err != nil {
		return nil, err
	}
	if tracer != nil {
		traced, err := opentelemetry.NewTracingInterceptor(opentelemetry.TracerOptions{Tracer: tracer, DisableBaggage: true})
		if err != nil {
			return nil, err
		}
		options.Interceptors = append(options.Interceptors, traced)
	}
	temporalClient, err := client.NewLazyClient(options)
	return &Engine{client: temporalClient, namespace: target.Namespace, tracer: tracer}, err
}

// Close closes the connection.
func (e *Engine) Close() { e.client.Close() }

// Ping checks that Temporal answers for the namespace. Temporal Cloud refuses CheckHealth under an API key, so
// this makes the call that every worker makes at its start.
func (e *Engine) Ping(ctx context.Context) error {
	_, err := e.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: e.namespace})
	return err
}

// Redeem starts a redemption's own workflow.
func (e *Engine) Redeem(ctx context.Context, redemption *coupon.Redemption) error {
	ctx = tracing.Continue(ctx, redemption.Origin.TraceParent)
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(redeemOptions(redemption)), workflows.Redeem, redemption.ID)
	return err
}

// Wake makes a redemption's workflow read its row, and starts the workflow if none is running.
func (e *Engine) Wake(ctx context.Context, redemption *coupon.Redemption) error {
	ctx = tracing.Continue(ctx, redemption.Origin.TraceParent)
	options := redeemOptions(redemption)
	_, err := e.client.SignalWithStartWorkflow(ctx, options.ID, workflows.WakeSignal, nil, options, workflows.Redeem, redemption.ID)
	return err
}

// RedeemBatch starts one workflow for the USE of several redemptions.
func (e *Engine) RedeemBatch(ctx context.Context, redemptions []*coupon.Redemption) error {
	return e.startBatch(ctx, workflows.RedeemBatch, "Redeem", redemptions)
}

// CancelBatch starts one workflow for the CANCEL_USE of several redemptions.
func (e *Engine) CancelBatch(ctx context.Context, redemptions []*coupon.Redemption) error {
	return e.startBatch(ctx, workflows.CancelBatch, "Cancel", redemptions)
}

type batchWorkflow func(workflow.Context, []string) ([]activities.Progress, error)

func (e *Engine) startBatch(ctx context.Context, run batchWorkflow, verb string, redemptions []*coupon.Redemption) error {
	ctx = e.traceSurge(ctx, redemptions)
	id := strings.ToLower(verb + "-batch-" + rand.Text()[:16])
	options := startOptions(id, fmt.Sprintf("%s %d orders of a surge", verb, len(redemptions)), redemptions...)
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(options), run, idsOf(redemptions))
	return err
}

// SendRewards starts the workflow of an endpoint's queue of reward calls.
func (e *Engine) SendRewards(ctx context.Context, endpointID int64) error {
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(client.StartWorkflowOptions{
		ID:            fmt.Sprint("send-rewards-", endpointID),
		TaskQueue:     workflows.CallsQueue,
		StaticSummary: fmt.Sprint("Deliver and revoke the rewards of endpoint ", endpointID),
	}), workflows.SendRewards, endpointID)
	return err
}

// ExpireHolds starts the workflow that cancels expired holds.
func (e *Engine) ExpireHolds(ctx context.Context) error {
	options := client.StartWorkflowOptions{ID: "expire-holds", TaskQueue: workflows.MainQueue, StaticSummary: "Give back what expired holds had taken"}
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(options), workflows.ExpireHolds, 0)
	return err
}

// CancelUse starts the workflow that carries out a committed cancel.
func (e *Engine) CancelUse(ctx context.Context, redemption *coupon.Redemption) error {
	ctx = tracing.Continue(ctx, redemption.Origin.TraceParent)
	options := startOptions("cancel-"+redemption.ID, "Give back "+describeCoupons(redemption), redemption)
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(options), workflows.CancelUse, redemption.ID)
	return err
}

// Return starts the workflow of a redemption's last return. Each has an id of its own, since the workflow of the one
// before may be past its step and still running.
func (e *Engine) Return(ctx context.Context, redemption *coupon.Redemption) error {
	ctx = tracing.Continue(ctx, redemption.Origin.TraceParent)
	id := fmt.Sprintf("return-%s-%d", redemption.ID, len(redemption.Returns))
	_, err := e.client.ExecuteWorkflow(ctx, withEagerStart(startOptions(id, "Return part of an order with "+describeCoupons(redemption), redemption)), workflows.Return, redemption.ID)
	return err
}

// RunJob starts a job's workflow.
func (e *Engine) RunJob(ctx context.Context, job *coupon.Job) error {
	verb := map[coupon.JobKind]string{coupon.Generate: "Generate", coupon.Import: "Import", coupon.Grant: "Grant"}[job.Kind]
	if job.Revoking {
		verb = "Revoke"
	}
	ctx = tracing.Continue(ctx, job.Origin.TraceParent)
	_, err := e.client.ExecuteWorkflow(ctx, withRequestIDs(client.StartWorkflowOptions{
		ID:                    job.WorkflowID(),
		TaskQueue:             workflows.JobsQueue,
		StaticSummary:         fmt.Sprintf("%s %d codes of campaign %d", verb, job.Total, job.CampaignID),
		TypedSearchAttributes: temporal.NewSearchAttributes(workflows.CampaignIDs.ValueSet([]string{strconv.FormatInt(job.CampaignID, 10)})),
	}, job.Origin), workflows.CodeJob, job.ID)
	return err
}

func redeemOptions(r *coupon.Redemption) client.StartWorkflowOptions {
	verb := "Redeem "
	if r.Order.HoldSeconds > 0 {
		verb = "Hold "
	}
	return startOptions(redemption.WorkflowID(r.ID), verb+describeCoupons(r), r)
}

func describeCoupons(redemption *coupon.Redemption) string {
	if len(redemption.Applied) == 1 {
		return fmt.Sprint("a coupon of campaign ", redemption.Applied[0].CampaignID)
	}
	return fmt.Sprint(len(redemption.Applied), " coupons")
}

// maxCampaignsListed keeps CampaignIds within the 2 KiB that Temporal allows a search attribute.
const maxCampaignsListed = 150

func startOptions(workflowID, summary string, redemptions ...*coupon.Redemption) client.StartWorkflowOptions {
	var campaignIDs []string
	for _, redemption := range redemptions {
		for _, campaignID := range redemption.CampaignIDs() {
			if id := strconv.FormatInt(campaignID, 10); len(campaignIDs) < maxCampaignsListed && !slices.Contains(campaignIDs, id) {
				campaignIDs = append(campaignIDs, id)
			}
		}
	}
	return withRequestIDs(client.StartWorkflowOptions{
		ID:                    workflowID,
		TaskQueue:             workflows.MainQueue,
		StaticSummary:         summary,
		TypedSearchAttributes: temporal.NewSearchAttributes(workflows.CampaignIDs.ValueSet(campaignIDs), workflows.RedemptionIDs.ValueSet(idsOf(redemptions))),
	}, originsOf(redemptions)...)
}

// withEagerStart hands the first task to this process's worker, if it has one, in the answer to the start.
func withEagerStart(options client.StartWorkflowOptions) client.StartWorkflowOptions {
	options.EnableEagerStart = true
	return options
}

func idsOf(redemptions []*coupon.Redemption) []string {
	ids := make([]string, len(redemptions))
	for i, redemption := range redemptions {
		ids[i] = redemption.ID
	}
	return ids
}

// warningsOnly keeps the SDK's info and debug lines out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h warningsOnly) WithAttrs(attributes []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attributes)}
}

// DeliverMessages starts an endpoint's workflow.
func (e *Engine) DeliverMessages(ctx context.Context, endpointID int64) error {
	_, err := e.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:            coupon.EndpointWorkflowID(endpointID),
		TaskQueue:     workflows.CallsQueue,
		StaticSummary: fmt.Sprint("Send the webhooks of endpoint ", endpointID),
	}, workflows.DeliverMessages, workflows.SenderState{EndpointID: endpointID})
	return err
}
