package redemption_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

// TestHistoriesHoldNoCodeNamePhoneOrSecret runs every type of workflow, and reads all that Temporal keeps of them.
func TestHistoriesHoldNoCodeNamePhoneOrSecret(t *testing.T) {
	t.Parallel()
	s := openShop(t, ownWorkflows)
	const name, phone, token, reason = "Private Entrant", "01098765432", "token-in-the-url", "a reason with a name in it"
	endpoint := s.replying(t, actingThenRefusing)
	require.Equal(t, "200", s.Patch(fmt.Sprint("/v1/endpoints/", endpoint.ID), fmt.Sprintf(`{"url": "%s/?key=%s"}`, endpoint.URL, token)).Outcome())
	subscriber := s.NewEndpoint(t, "coupon.issued")

	event := s.campaign(t, client.CampaignKindEvent, 1, deliveredBy(endpoint))
	require.Equal(t, "202 ENTERED", s.Post(rig.Path(event.ID, "/claims"), rig.JSON(client.ClaimInput{UserID: buyer, Name: name, Phone: phone})).Outcome())
	s.Announce(t, event.ID, 1)
	won := voucher{rig.Expect[client.WinnerPage](t, s.Get(rig.Path(event.ID, "/winners")), http.StatusOK).Items[0].CouponCode, event.ID}

	// A history keeps only the last failure of a step, which on a busy machine need not be the call's.
	var compensated client.Redemption
	rig.Await(t, "a history has the error of a call", func() bool {
		compensated = s.reach(t, s.begin(t, orderOf(won)), "FAILED FAILED")
		return strings.Contains(fmt.Sprint(s.events(t, compensated.WorkflowID, "")), fmt.Sprint("call endpoint ", endpoint.ID))
	})
	endpoint.Reply(agreeing)
	confirmed := s.spend(t, heldFor(anHour, orderOf(won)))
	require.Equal(t, "200 COMPLETED", s.confirm(confirmed).Outcome())
	s.reach(t, confirmed, "COMPLETED DELIVERED")
	require.Equal(t, "200 CANCELLED", s.cancel(confirmed, fmt.Sprintf(`{"reason": %q}`, reason)).Outcome())

	printed := s.bearer(t)
	expired := s.begin(t, heldFor(1, orderOf(printed)))
	s.awaitFinished(t, expired)
	aborted := s.spend(t, heldFor(anHour, orderOf(printed)))
	s.cancelWorkflow(t, aborted)
	s.reach(t, aborted, "CANCELLED")
	s.expire(t, printed)

	surge, public := s.through(s.StartAPI(t, sharedWorkflows).Caller), s.shared(t, -1, deliveredBy(endpoint))
	surge.refund(t, surge.spend(t, orderOf(public)))
	cart := s.spend(t, withCart(orderBy("returner", public), 0, lineOf("socks", 2, 10_000)))
	s.takeBack(t, cart, reason, "socks", 1)
	forgotten := surge.spend(t, heldFor(anHour, orderOf(public)))
	s.endHold(t, forgotten)
	s.awaitFinished(t, forgotten)
	for _, schedule := range []string{"catch-up", "persist-entries", "refresh-winners", "housekeeping"} {
		s.Trigger(t, schedule)
	}

	rows, err := s.Postgres.Query(t.Context(), "SELECT code FROM coupon")
	require.NoError(t, err)
	private, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	require.Len(t, private, 3)
	private = append(private, name, phone[3:], token, reason, endpoint.Secret[len("whsec_"):], subscriber.Secret[len("whsec_"):], rig.AdminKey, rig.JWTSecret)

	stories := map[string]string{
		compensated.WorkflowID: "-compensated", confirmed.WorkflowID: "-confirmed", expired.WorkflowID: "-expired", aborted.WorkflowID: "-cancelled",
	}
	for workflowID := range stories {
		s.awaitRunEnd(t, workflowID, s.FirstRun(t, workflowID))
	}
	for _, workflowType := range []string{"RedeemBatch", "CancelBatch", "ExpireHolds", "SendRewards", "CancelUse", "Return", "CodeJob", "DeliverMessages", "CatchUp", "PersistEntries", "RefreshWinners", "Housekeeping"} {
		query := fmt.Sprintf("WorkflowType = '%s'", workflowType)
		// That of the webhooks lingers for more, which only a recording need sit out.
		if workflowType != "DeliverMessages" || *record {
			query += " AND ExecutionStatus = 'Completed'"
		}
		rig.Await(t, workflowType+" is listed", func() bool { return len(s.Runs(t, query)) > 0 })
	}
	awaitCalls(t, subscriber, "coupon.issued", 1)

	var everything []byte
	longest := map[string][]*history.HistoryEvent{}
	for _, run := range s.Runs(t, "") {
		events := s.events(t, run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId())
		// The wire form has each payload's bytes as they are, where JSON would hide them in base64.
		raw, err := proto.Marshal(&history.History{Events: events})
		require.NoError(t, err)
		everything = append(everything, raw...)
		if story := run.GetType().GetName() + stories[run.GetExecution().GetWorkflowId()]; run.GetCloseTime() != nil && len(events) > len(longest[story]) {
			longest[story] = events
		}
	}
	require.True(t, strings.Contains(string(everything), fmt.Sprintf(`{"redemptionId":%q,"line":0}`, compensated.ID)), "payloads can be read")
	for _, text := range private {
		require.False(t, strings.Contains(strings.ToUpper(string(everything)), strings.ToUpper(text)), "a history holds %q", text)
	}
	if *record {
		writeHistories(t, longest)
	}
}
