package claims_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func listedEvents(t *testing.T, node rig.Caller) []int64 {
	t.Helper()
	return each(get[client.EventListEnvelope](t, node, "/api/events?size=100").Data.Content, func(e client.Event) int64 { return e.ID })
}

func TestEditingCampaigns(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	a, b := site.Start(t).Caller, site.StartAPI(t).Caller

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
		awaitWinners(t, a, made.ID, 1)
		require.Equal(t, client.CampaignStats{Entries: 3, Issued: 1}, a.Stats(t, made.ID))

		require.Equal(t, made.OpensAt.Add(time.Minute), *get[client.Campaign](t, a, rig.Path(made.ID, "")).OpensAt)
		edit(t, b, made.ID, `{"opensAt": `+rig.JSON(made.OpensAt)+`}`)
		require.Equal(t, before[1].OpensAt, roundsOf(t, a, made.ID)[1].OpensAt, "the move can be undone")
	})

	t.Run("an open event's limit changes only under a pause, and then holds", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(event, 1000)).ID
		queueUp(t, a, id, 1, 1)
		problem := rig.Expect[client.Problem](t, b.Patch(rig.Path(id, ""), `{"totalLimit": 10}`), http.StatusConflict)
		require.Equal(t, "field_frozen", problem.Code)
		require.Contains(t, problem.Detail, "while claims are paused and nobody has lost")
		require.Equal(t, "409 field_frozen", b.Patch(rig.Path(id, ""), `{"totalLimit": 10, "claimsPaused": true}`).Outcome(), "the pause must be in force first")

		edit(t, b, id, `{"claimsPaused": true}`)
		require.EqualValues(t, 10, edit(t, b, id, `{"totalLimit": 10}`).TotalLimit)
		edit(t, a, id, `{"claimsPaused": false}`)
		queueUp(t, a, id, 2, 50)
		edit(t, b, id, `{"claimsPaused": true}`)
		require.Equal(t, "409 field_frozen", b.Patch(rig.Path(id, ""), `{"totalLimit": 20}`).Outcome(), "40 have lost")
		a.Announce(t, id, 1)
		require.Equal(t, client.CampaignStats{Entries: 50, Issued: 10}, a.Stats(t, id))
	})

	t.Run("a full event that nobody has lost takes more winners", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(event, 2)).ID
		queueUp(t, a, id, 1, 2)
		awaitWinners(t, a, id, 2)
		site.Trigger(t, "catch-up")
		edit(t, b, id, `{"claimsPaused": true}`)
		edit(t, b, id, `{"totalLimit": 3}`)
		edit(t, a, id, `{"claimsPaused": false}`)
		queueUp(t, a, id, 3, 4)
		a.Announce(t, id, 1)
		require.Equal(t, []string{user(1), user(2), user(3)}, userIDs(winnersOf(t, a, id)))
		require.Equal(t, client.ResultStatusWON, resultOf(t, b, id, user(3)).Status)
	})

	t.Run("moving a daily event's hour loses no day, and the dry run shows the same", func(t *testing.T) {
		input, today := daily(event, 5, time.Now()), rig.Today(t)
		input.TimeZone = new(today.Location().String())
		input.OpensAt, input.AnnounceAt = new(today.Format(time.RFC3339)), new(today.Add(2*day).Format(time.RFC3339))
		input.ClosesAt.SetNull()
		input.RepeatDailyUntil.Set(today.Add(6 * day).Format(time.DateOnly))
		id := a.Create(t, input).ID
		queueUp(t, a, id, 1, 1)
		awaitWinners(t, a, id, 1)
		before, move := roundsOf(t, a, id), `{"opensAt": `+rig.JSON(today.Add(day+14*time.Hour))+`}`

		plan := rig.Expect[client.Campaign](t, b.Patch(rig.Path(id, "?dryRun=true"), move), http.StatusOK)
		require.Equal(t, before, roundsOf(t, a, id))
		edit(t, b, id, move)
		after := roundsOf(t, a, id)
		require.Equal(t, plan.Rounds, after)
		require.Len(t, after, 7)
		require.Equal(t, today.UTC(), after[0].OpensAt)
		for i, round := range after[1:] {
			require.Equal(t, today.Add(time.Duration(i+1)*day+14*time.Hour).UTC(), round.OpensAt)
			require.Equal(t, after[i].ClosesAt, round.OpensAt)
		}
	})

	t.Run("a drop's default closing follows its end", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(drop, 5)).ID
		queueUp(t, a, id, 1, 1)
		require.Equal(t, "409 field_frozen", b.Patch(rig.Path(id, ""), `{"validFrom": `+rig.JSON(rig.In(7*day))+`}`).Outcome())
		end := edit(t, b, id, `{"validUntil": `+rig.JSON(rig.In(60*day))+`}`).ValidUntil
		require.Equal(t, end, roundsOf(t, a, id)[0].ClosesAt)
		require.Equal(t, end, stateOf(t, b, id).ClosesAt)
	})

	t.Run("a round that was closed or announced stays so, even if it is empty", func(t *testing.T) {
		for kind, changes := range map[client.CampaignKind][]string{
			drop:  {`{"totalLimit": 9}`, `{"closesAt": ` + rig.JSON(rig.In(day)) + `}`},
			event: {`{"announceAt": ` + rig.JSON(rig.In(2*day)) + `}`, `{"opensAt": ` + rig.JSON(rig.In(time.Hour)) + `}`},
		} {
			id := a.Create(t, rig.Campaign(kind, 5)).ID
			closed := a.Announce(t, id, 1)
			for _, change := range changes {
				require.Equal(t, "409 field_frozen", b.Patch(rig.Path(id, ""), change).Outcome(), change)
			}
			edit(t, b, id, `{"validUntil": `+rig.JSON(rig.In(60*day))+`}`)
			require.Equal(t, []client.Round{closed}, roundsOf(t, a, id))
			require.Equal(t, "409 closed", claim(b, id, user(1)))
		}
	})

	t.Run("a dry run of a new campaign leaves nothing behind", func(t *testing.T) {
		input, keyed := daily(drop, 5, time.Now()), a.With("Idempotency-Key", "tried-first")
		last := a.Create(t, rig.Campaign(drop, 5))
		plan := rig.Expect[client.Campaign](t, keyed.Post("/v1/campaigns?dryRun=true", rig.JSON(input)), http.StatusOK)
		require.Equal(t, last.ID+1, keyed.Create(t, input).ID)
		require.Equal(t, plan.Rounds, roundsOf(t, a, last.ID+1))
		require.Equal(t, "409 prefix_taken", a.Post("/v1/campaigns?dryRun=true", rig.JSON(input)).Outcome())

		input.PerUserLimit = new(int64(0))
		require.Equal(t, "perUserLimit", fieldsOf(t, a.Post("/v1/campaigns", rig.JSON(input))))
	})

	t.Run("an edit under an older ETag is refused", func(t *testing.T) {
		id := a.Create(t, rig.Campaign(event, 5)).ID
		path := rig.Path(id, "")
		first := a.Get(path).Header.Get("ETag")
		a.Announce(t, id, 1)
		require.Equal(t, first, a.Get(path).Header.Get("ETag"), "only edits count")

		saved := a.With("If-Match", first).Patch(path, `{"name": "Mine"}`)
		require.Equal(t, http.StatusOK, saved.Status)
		require.Equal(t, "412 version_mismatch", b.With("If-Match", first).Patch(path, `{"name": "Theirs"}`).Outcome())
		require.Equal(t, http.StatusOK, b.With("If-Match", first).Patch(path, `{"name": "Mine"}`).Status, "a lost answer can be asked for again")
		require.Equal(t, http.StatusOK, b.With("If-Match", saved.Header.Get("ETag")).Patch(path, `{"name": "Theirs"}`).Status)
	})

	t.Run("a paused event is off the public list until it opens", func(t *testing.T) {
		upcoming := rig.Campaign(event, 1)
		upcoming.OpensAt, upcoming.Status = rig.In(time.Hour), new(client.CampaignStatusPAUSED)
		hidden, opened := a.Create(t, upcoming).ID, a.Create(t, rig.Campaign(event, 1)).ID
		edit(t, a, opened, `{"status": "PAUSED"}`)
		rig.Await(t, "the opened event is listed", func() bool { return slices.Contains(listedEvents(t, b), opened) })
		require.NotContains(t, listedEvents(t, b), hidden)
		edit(t, a, hidden, `{"status": "ACTIVE"}`)
		rig.Await(t, "the resumed event is listed", func() bool { return slices.Contains(listedEvents(t, b), hidden) })
	})

	t.Run("another node shows an edit within a second", func(t *testing.T) {
		renamed, ended := a.Create(t, rig.Campaign(event, 1)).ID, a.Create(t, rig.Campaign(event, 1)).ID
		full := a.Create(t, rig.Campaign(drop, 1)).ID
		require.Equal(t, map[string]int{"in": 1, "409 sold_out": 9}, rush(full, 1, 10, b))
		require.Equal(t, client.PublicStateOPEN, stateOf(t, b, renamed).State)
		rig.Await(t, "the event is listed", func() bool { return slices.Contains(listedEvents(t, b), ended) })
		require.Equal(t, "404 not_found", b.Get(rig.Path(full+1, "/state")).Outcome())

		edit(t, a, renamed, `{"name": "Fresh", "claimsPaused": true}`)
		edit(t, a, ended, `{"status": "ENDED"}`)
		edit(t, a, full, `{"totalLimit": 2}`)
		require.Equal(t, full+1, a.Create(t, rig.Campaign(event, 1)).ID)
		time.Sleep(freshWithin)

		require.Equal(t, client.PublicStatePAUSED, stateOf(t, b, renamed).State)
		require.Equal(t, "Fresh", get[client.EventEnvelope](t, b, fmt.Sprint("/api/events/", renamed)).Data.EventName)
		require.NotContains(t, listedEvents(t, b), ended)
		require.Contains(t, listedEvents(t, b), full+1)
		require.Equal(t, "in", claim(b, full, user(11)))
	})

	site.RequirePromisesHold(t)
}
