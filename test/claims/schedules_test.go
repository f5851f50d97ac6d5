package claims_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	temporal "go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func TestSchedules(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node, worker := site.StartAPI(t).Caller, site.StartWorker(t)
	site.Pause(t, "catch-up", "maintenance")

	t.Run("persist-entries moves every entrant, and a second run changes nothing", func(t *testing.T) {
		closed, open, closedDrop := node.Create(t, rig.Campaign(event, 10)).ID, node.Create(t, rig.Campaign(event, 1)).ID, node.Create(t, rig.Campaign(drop, 5)).ID
		// More than Redis hands over in one piece.
		const entrants = 2500
		require.Equal(t, map[string]int{"in": entrants}, rush(closed, 1, entrants, node))
		queueUp(t, node, open, 1, 3)
		code := node.Win(t, closedDrop, user(1))
		node.Announce(t, closed, 1)
		node.Announce(t, closedDrop, 1)
		entryOf7 := get[client.EntryPage](t, node, rig.Path(closed, "/entries?userId="+user(7)))

		site.Trigger(t, "persist-entries")
		entries := everyPage[client.Entry](t, node, rig.Path(closed, "/entries?limit=1000"))
		require.Len(t, entries, entrants)
		for i, entry := range entries {
			require.EqualValues(t, i+1, entry.Rank)
			require.Equal(t, i < 10, entry.Won)
		}
		require.Equal(t, entryOf7, get[client.EntryPage](t, node, rig.Path(closed, "/entries?userId="+user(7))))
		require.Len(t, get[client.EntryPage](t, node, rig.Path(open, "/entries")).Items, 3)

		require.Equal(t, "409 closed", claim(node, closed, "late"))
		require.Equal(t, "409 closed", claim(node, closedDrop, "late"))
		require.Equal(t, code, node.Win(t, closedDrop, user(1)))
		require.Equal(t, roundKeys(t, site, closed, "1:kept"), roundKeys(t, site, closed, "1:*"), "a closed round's other keys are freed, and no claim brings them back")
		require.Equal(t, "200 ALREADY_ENTERED", node.Claim(open, user(3)).Outcome())

		// A row's xmin changes when it is written again.
		const fingerprint = "SELECT (SELECT sum(xmin::text::bigint) FROM round_entry) + (SELECT sum(xmin::text::bigint) FROM coupon)"
		before := site.Count(t, fingerprint)
		site.Trigger(t, "persist-entries")
		require.Equal(t, before, site.Count(t, fingerprint))
		require.Equal(t, client.CampaignStats{Entries: entrants, Issued: 10}, node.Stats(t, closed))
		require.Equal(t, client.CampaignStats{Entries: 3, Issued: 1}, node.Stats(t, open))
	})

	t.Run("catch-up issues journaled winners, finalises and seeds the next round", func(t *testing.T) {
		full, over := node.Create(t, daily(event, 1, time.Now())).ID, node.Create(t, daily(event, 1, time.Now().Add(-3*time.Hour))).ID
		require.NoError(t, site.Redis.Del(t.Context(), roundKeys(t, site, over, "2:*")...).Err())
		link, overLink := site.PostgresLink(t)
		failing := site.StartAPI(t, overLink)
		link.Cut()
		queueUp(t, failing.Caller, full, 1, 2)
		failing.Stop()
		require.Empty(t, winnersOf(t, node, full))

		site.Trigger(t, "catch-up")
		require.Equal(t, []string{user(1)}, userIDs(winnersOf(t, node, full)))
		require.EqualValues(t, 1, site.Count(t, "SELECT count(final_at) FROM campaign_round WHERE campaign_id = $1", full))
		require.Empty(t, roundKeys(t, site, full, "1:journal"))
		require.Len(t, roundKeys(t, site, over, "2:state"), 1)
		require.Empty(t, roundKeys(t, site, over, "3:state"))
	})

	t.Run("refresh-winners lets a new node tell results without Postgres", func(t *testing.T) {
		id := node.Create(t, rig.Campaign(event, 1)).ID
		queueUp(t, node, id, 1, 2)
		node.Announce(t, id, 1)
		site.Trigger(t, "refresh-winners")

		link, overLink := site.PostgresLink(t)
		cold := site.StartAPI(t, overLink).Caller
		link.Cut()
		for i, won := range map[int]bool{1: true, 2: false} {
			require.Equal(t, client.WinnerCheck{WinningYn: won, Announced: true, Round: 1}, get[client.WinnerCheckEnvelope](t, cold, checkPath(id, user(i))).Data)
		}
	})

	t.Run("a restart updates the schedules and keeps an operator's pause", func(t *testing.T) {
		worker.Stop()
		site.StartWorker(t, func(config *app.Config) { config.TimeZone = "asia/seoul" })
		describe := func(id string) (description *temporal.ScheduleDescription) {
			rig.Await(t, id+" has the new time zone", func() bool {
				var err error
				description, err = site.Temporal.ScheduleClient().GetHandle(t.Context(), id).Describe(t.Context())
				return err == nil && description.Schedule.Spec.TimeZoneName == "Asia/Seoul"
			})
			return description
		}
		for id, inUTC := range map[string]string{"persist-entries": "17:00", "refresh-winners": "17:30", "housekeeping": "18:00"} {
			require.Equal(t, inUTC, describe(id).Info.NextActionTimes[0].UTC().Format("15:04"))
		}
		require.Equal(t, &temporal.ScheduleState{Paused: true, Note: "maintenance"}, describe("catch-up").Schedule.State)
	})

	site.RequirePromisesHold(t)
}

func TestSchedulesRunOnTheNightThatDaylightSavingStarts(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	// New York's clocks jump from 02:00 to 03:00, and those of Athens from 03:00 to 04:00.
	for _, name := range []string{"America/New_York", "Europe/Athens"} {
		worker := site.StartWorker(t, func(config *app.Config) { config.TimeZone = name })
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		march := time.Date(time.Now().Year()+1, time.March, 1, 0, 0, 0, 0, zone)
		for _, id := range []string{"persist-entries", "refresh-winners", "housekeeping"} {
			rig.Await(t, id+" has the time zone", func() bool {
				description, err := site.Temporal.ScheduleClient().GetHandle(t.Context(), id).Describe(t.Context())
				return err == nil && description.Schedule.Spec.TimeZoneName == name
			})
			var runs *workflowservice.ListScheduleMatchingTimesResponse
			rig.Retry(t, "the runs of "+id+" are listed", func() (err error) {
				runs, err = site.Temporal.WorkflowService().ListScheduleMatchingTimes(t.Context(), &workflowservice.ListScheduleMatchingTimesRequest{
					Namespace: site.Stores.TemporalNamespace, ScheduleId: id, StartTime: timestamppb.New(march), EndTime: timestamppb.New(march.AddDate(0, 1, 0)),
				})
				return err
			})
			require.Len(t, runs.GetStartTime(), 31, "%s in %s", id, name)
			for i, run := range runs.GetStartTime() {
				require.Equal(t, i+1, run.AsTime().In(zone).Day())
			}
		}
		worker.Stop()
	}
}
