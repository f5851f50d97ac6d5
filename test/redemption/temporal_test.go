package redemption_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/dibs/dibs/test/rig"
)

// awaitEnd waits until the latest run of a workflow has ended, and returns how, as in "Completed".
func (s shop) awaitEnd(t *testing.T, workflowID string) string {
	t.Helper()
	return s.awaitRunEnd(t, workflowID, "")
}

// firstRun finds the run that did the work. A repeat or catch-up may start another, which finds nothing to do.
func (s shop) firstRun(t *testing.T, workflowID string) string {
	t.Helper()
	query := fmt.Sprintf("WorkflowId = '%s'", workflowID)
	s.awaitFound(t, query, workflowID)
	return slices.MinFunc(s.search(t, query), func(a, b *workflow.WorkflowExecutionInfo) int {
		return a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime())
	}).GetExecution().GetRunId()
}

func (s shop) awaitRunEnd(t *testing.T, workflowID, runID string) string {
	t.Helper()
	var status enums.WorkflowExecutionStatus
	rig.Await(t, workflowID+" has ended", func() bool {
		described, err := s.Temporal.DescribeWorkflow(t.Context(), workflowID, runID)
		if err == nil {
			status = described.Status
		}
		return err == nil && status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	})
	return status.String()
}

// events returns the history so far of a run, or for "" of the latest.
func (s shop) events(t *testing.T, workflowID, runID string) (events []*history.HistoryEvent) {
	t.Helper()
	for pages := s.Temporal.GetWorkflowHistory(t.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); pages.HasNext(); {
		event, err := pages.Next()
		require.NoError(t, err)
		events = append(events, event)
	}
	return events
}

// steps waits for a workflow's end, and returns its activities by the names that the Temporal UI shows.
func (s shop) steps(t *testing.T, workflowID string) (names []string) {
	t.Helper()
	runID := s.firstRun(t, workflowID)
	s.awaitRunEnd(t, workflowID, runID)
	for _, event := range s.events(t, workflowID, runID) {
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			names = append(names, scheduled.GetActivityType().GetName())
		}
		if marker := event.GetMarkerRecordedEventAttributes(); marker.GetMarkerName() == "LocalActivity" && marker.GetFailure() == nil {
			var local struct{ ActivityType string }
			require.NoError(t, json.Unmarshal(marker.GetDetails()["data"].GetPayloads()[0].GetData(), &local))
			names = append(names, local.ActivityType)
		}
	}
	return names
}

// awaitEvent waits until a workflow's history has an event of a type, and returns the first.
func (s shop) awaitEvent(t *testing.T, workflowID string, eventType enums.EventType) (found *history.HistoryEvent) {
	t.Helper()
	rig.Await(t, workflowID+" has had "+eventType.String(), func() bool {
		for _, found = range s.events(t, workflowID, "") {
			if found.GetEventType() == eventType {
				return true
			}
		}
		return false
	})
	return found
}

// reset runs a workflow again from its first task.
func (s shop) reset(t *testing.T, workflowID string) {
	t.Helper()
	_, err := s.Temporal.ResetWorkflowExecution(t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: s.Stores.TemporalNamespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: workflowID}, Reason: "a test",
		WorkflowTaskFinishEventId: s.awaitEvent(t, workflowID, enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED).GetEventId(),
	})
	require.NoError(t, err)
}

func (s shop) terminate(t *testing.T, workflowID string) {
	t.Helper()
	require.NoError(t, s.Temporal.TerminateWorkflow(t.Context(), workflowID, "", "a test"))
}

func (s shop) search(t *testing.T, query string) []*workflow.WorkflowExecutionInfo {
	t.Helper()
	found, err := s.Temporal.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1000})
	require.NoError(t, err)
	return found.GetExecutions()
}

// awaitFound waits until a search finds each of the workflows, for Temporal's index lags.
func (s shop) awaitFound(t *testing.T, query string, workflowIDs ...string) {
	t.Helper()
	rig.Await(t, query+" finds its workflows", func() bool {
		missing := map[string]bool{}
		for _, id := range workflowIDs {
			missing[id] = true
		}
		for _, found := range s.search(t, query) {
			delete(missing, found.GetExecution().GetWorkflowId())
		}
		return len(missing) == 0
	})
}
