package claims_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestEditingCampaigns(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	a, b := site.StartAPI(t).Caller, site.StartAPI(t).Caller

	t.Run("only what is sent changes", func(t *testing.T) {
		want := a.Create(t, daily(event, 10, time.Now()))
		got := edit(t, b, want.ID, `{"name": "Renamed"}`)
		require.Greater(t, got.Version, want.Version)
		want.Name, want.Version, want.UpdatedAt = "Renamed", got.Version, got.UpdatedAt
		require.Equal(t, want, got)
	})

	t.Run("a coupon that is out freezes what it promises", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(event, 10)).ID
		// The edit comes before the winners' commits can be counted on.
		queueUp(t, a, id, 1, 3)
		before := get[client.Campaign](t, a, rig.Path(id, ""))
		for field, value := range map[string]string{
			"kind": `"drop"`, "prefix": `"OTHER"`, "reward": `{"type": "DISCOUNT_AMOUNT", "amount": 1}`, "currency": `"USD"`, "minOrderAmount": `1`,
			"validUntil": rig.JSON(rig.In(10 * day)), "opensAt": rig.JSON(rig.In(time.Hour)), "closesAt": rig.JSON(rig.In(time.Hour)),
			"announceAt": rig.JSON(rig.In(2 * day)),
		} {
			problem := rig.Expect[client.Problem](t, b.Patch(rig.Path(id, ""), fmt.Sprintf(`{"name": "Lost", %q: %s}`, field, value)), http.StatusConflict)
			require.Equal(t, "field_frozen", problem.Code)
			require.Contains(t, problem.Detail, field)
		}
		require.Equal(t, "409 limit_below_taken", b.Patch(rig.Path(id, ""), `{"totalLimit": 2}`).Outcome())
		require.Equal(t, before, get[client.Campaign](t, a, rig.Path(id, "")))
		require.True(t, edit(t, b, id, `{"validUntil": `+rig.JSON(rig.In(60*day))+`}`).ValidUntil.After(before.ValidUntil))
	})

	t.Run("until then anything may change", func(t *testing.T) {
		taken := a.Create(t, rig.Campaign(drop, 10))
		id := a.Create(t, rig.Campaign(event, 10)).ID
		require.Equal(t, "409 prefix_taken", b.Patch(rig.Path(id, ""), `{"prefix": "`+taken.Prefix+`"}`).Outcome())
		edit(t, b, id, `{"kind": "drop", "prefix": "ANEW", "currency": "USD"}`)
		require.Regexp(t, "^ANEW", b.Win(t, id, user(1)))
	})

	t.Run("a drop's limit stops at what is taken", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(drop, 10)).ID
		queueUp(t, a, id, 1, 3)
		require.Equal(t, "409 limit_below_taken", b.Patch(rig.Path(id, ""), `{"totalLimit": 2}`).Outcome())
		edit(t, b, id, `{"totalLimit": 3}`)
		require.Equal(t, "409 sold_out", claim(a, id, user(4)))
	})

	t.Run("an event's open round keeps its limit and times", func(t *testing.T) {
		made := a.Create(t, daily(event, 1, time.Now()))
		queueUp(t, a, made.ID, 1, 2)
		before := roundsOf(t, a, made.ID)
		edit(t, b, made.ID, `{"roundLimit": 5, "opensAt": `+rig.JSON(made.OpensAt.Add(time.Minute))+`}`)
		queueUp(t, a, made.ID, 3, 3)
		after := roundsOf(t, a, made.ID)
		require.Equal(t, []int64{1, 5, 5}, each(after, func(round client.Round) int64 { return round.Limit }))
		require.Equal(t, before[0].OpensAt, after[0].OpensAt)
		require.Equal(t, before[1].OpensAt.Add(time.Minute), after[1].OpensAt)
		require.Equal(t, client.CampaignStats{Entries: 3, Issued: 1}, a.Stats(t, made.ID))

		require.Equal(t, made.OpensAt.Add(time.Minute), *get[client.Campaign](t, a, rig.Path(made.ID, "")).OpensAt)
		edit(t, b, made.ID, `{"opensAt": `+rig.JSON(made.OpensAt)+`}`)
		require.Equal(t, before[1].OpensAt, roundsOf(t, a, made.ID)[1].OpensAt, "the move can be undone")
	})

	t.Run("another node shows an edit within a second", func(t *testing.T) {
		renamed, ended := a.Create(t, rig.Campaign(event, 1)).ID, a.Create(t, rig.Campaign(event, 1)).ID
		full := a.Create(t, rig.Campaign(drop, 1)).ID
		listed := func() []int64 {
			return each(get[client.EventListEnvelope](t, b, "/api/events?size=100").Data.Content, func(e client.Event) int64 { return e.ID })
		}
		require.Equal(t, map[string]int{"in": 1, "409 sold_out": 9}, rush(full, 1, 10, b))
		require.Equal(t, client.PublicStateOPEN, stateOf(t, b, renamed).State)
		require.Contains(t, listed(), ended)
		require.Equal(t, "404 not_found", b.Get(rig.Path(full+1, "/state")).Outcome())

		edit(t, a, renamed, `{"name": "Fresh", "claimsPaused": true}`)
		edit(t, a, ended, `{"status": "ENDED"}`)
		edit(t, a, full, `{"totalLimit": 2}`)
		require.Equal(t, full+1, a.Create(t, rig.Campaign(event, 1)).ID)
		time.Sleep(freshWithin)

		require.Equal(t, client.PublicStatePAUSED, stateOf(t, b, renamed).State)
		require.Equal(t, "Fresh", get[client.EventEnvelope](t, b, fmt.Sprint("/api/events/", renamed)).Data.EventName)
		require.NotContains(t, listed(), ended)
		require.Contains(t, listed(), full+1)
		require.Equal(t, "in", claim(b, full, user(11)))
	})

	site.RequirePromisesHold(t)
}
