package hooks_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/test/rig"
)

// holders names every table and every Redis hash that has the text anywhere in it.
func holders(t *testing.T, site *rig.Site, text string) (found []string) {
	t.Helper()
	rows, _ := site.Postgres.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	for _, table := range tables {
		if site.Count(t, "SELECT count(*) FROM "+table+" whole WHERE strpos(whole::text, $1) > 0", text) > 0 {
			found = append(found, table)
		}
	}
	keys, _, err := site.Redis.ScanType(t.Context(), 0, "*", 100_000, "hash").Result()
	require.NoError(t, err)
	for _, key := range keys {
		if strings.Contains(fmt.Sprint(site.Redis.HGetAll(t.Context(), key).Val()), text) {
			found = append(found, strings.Split(key, ":")[4]) // after the installation, the campaign and the round
		}
	}
	return found
}

// phoneHolders lists the users whose phone hashes Redis has for a campaign's first round.
func phoneHolders(t *testing.T, site *rig.Site, campaignID int64) (users []string) {
	t.Helper()
	for _, key := range site.Redis.Keys(t.Context(), fmt.Sprintf("*{%d}:1:phones", campaignID)).Val() {
		users = append(users, site.Redis.HVals(t.Context(), key).Val()...)
	}
	return users
}

func withUniquePhones(kind client.CampaignKind, limit int64) client.CampaignInput {
	input := rig.Campaign(kind, limit)
	input.UniquePhone, input.PhoneRegion = new(true), new("KR")
	return input
}

func erase(t *testing.T, node rig.Caller, userID string) {
	t.Helper()
	answer := node.Send(http.MethodDelete, "/v1/users/"+userID+"/personal-data", "")
	require.Equal(t, http.StatusNoContent, answer.Status, "%s", answer.Body)
}

func winnersOf(t *testing.T, node rig.Caller, campaignID int64) []client.Winner {
	t.Helper()
	return rig.Expect[client.WinnerPage](t, node.Get(rig.Path(campaignID, "/winners")), http.StatusOK).Items
}

func TestErasureRemovesNameAndPhoneAndNothingElse(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.Start(t).Caller
	shop := node.NewEndpoint(t, "coupon.issued")
	drop, event := node.Create(t, withUniquePhones(client.CampaignKindDrop, 5)), node.Create(t, withUniquePhones(client.CampaignKindEvent, 1))
	for _, id := range []int64{drop.ID, event.ID} {
		claim(node, id, "stays", "Kept Name", "010-2345-1111")
		claim(node, id, "leaves", "Erased Name", "010-2345-2222") // wins the drop, loses the event
	}
	site.Trigger(t, "catch-up")
	awaitMessages(t, node, shop, client.MessageStatusDELIVERED, 2)
	code := winnersOf(t, node, drop.ID)[1].CouponCode
	redeem(t, node, rig.Order("leaves", "order", code))
	stats, history := node.Stats(t, drop.ID), node.Get("/v1/history?userId=leaves").Body
	require.Equal(t, []string{"coupon", "committed"}, holders(t, site, "Erased Name"))
	require.Contains(t, phoneHolders(t, site, event.ID), "leaves")

	erase(t, node, "leaves")
	erase(t, node, "leaves")
	erase(t, node, "never-seen")

	require.Empty(t, holders(t, site, "Erased Name"))
	require.Empty(t, holders(t, site, "2345-2222"))
	require.Equal(t, []string{"stays"}, phoneHolders(t, site, drop.ID))
	require.Equal(t, []string{"stays"}, phoneHolders(t, site, event.ID))
	winners := winnersOf(t, node, drop.ID)
	require.Equal(t, "Kept Name", winners[0].Name)
	require.Equal(t, client.Winner{UserID: "leaves", Rank: 2, CouponCode: code, CouponStatus: client.CouponStatusUSED}, winners[1])
	require.Equal(t, stats, node.Stats(t, drop.ID))
	require.Equal(t, history, node.Get("/v1/history?userId=leaves").Body)
	require.Equal(t, "200 ALREADY_ENTERED", claim(node, event.ID, "leaves", "Erased Name", "010-2345-2222").Outcome())
	require.Len(t, auditLog(t, node, "action=user.erase&resourceId=leaves"), 2)

	sent := len(shop.Calls())
	node.Post(endpointPath(shop, "/replay"), `{"includeDelivered": true}`)
	rig.Await(t, "both are replayed", func() bool { return len(shop.Calls()) >= sent+2 })
	replayed := string(shop.Calls()[sent].Data) + string(shop.Calls()[sent+1].Data)
	require.Contains(t, replayed, "Kept Name")
	require.NotContains(t, replayed, "Erased Name")

	require.NoError(t, site.Redis.FlushAll(t.Context()).Err())
	site.Trigger(t, "catch-up")
	require.Equal(t, []string{"stays"}, phoneHolders(t, site, drop.ID), "a rebuild brings nothing back")
	site.RequirePromisesHold(t)

	require.NoError(t, site.RedisServer.Kill())
	require.Equal(t, "503 unavailable", node.Send(http.MethodDelete, "/v1/users/stays/personal-data", "").Outcome())
}

func TestAJournaledWinnerCannotBringErasedDataBack(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	link, overLink := site.PostgresLink(t)
	node, cutOff := site.StartAPI(t).Caller, site.StartAPI(t, overLink)
	event := node.Create(t, rig.Campaign(client.CampaignKindEvent, 5))
	require.Equal(t, http.StatusOK, cutOff.Get(rig.Path(event.ID, "/state")).Status)
	link.Cut()
	require.Equal(t, "202 ENTERED", claim(cutOff.Caller, event.ID, "leaves", "Erased Name", "010-2345-2222").Outcome())
	cutOff.Stop()
	require.Equal(t, []string{"journal"}, holders(t, site, "Erased Name"))

	erase(t, node, "leaves")

	// The commit of a node that read the journal before the erasure.
	store, err := db.Open(t.Context(), site.Stores.DatabaseURL)
	require.NoError(t, err)
	defer store.Close()
	late := coupon.Winner{Place: coupon.Place{UserID: "leaves", Rank: 1}, Name: "Erased Name", Phone: "010-2345-2222"}
	coupons, err := store.RecordPlaces(t.Context(), db.Places{Round: coupon.RoundID{Campaign: event.ID, Number: 1}, Epoch: 1, Winners: []coupon.Winner{late}})
	require.NoError(t, err)

	require.Empty(t, holders(t, site, "Erased Name"))
	require.Equal(t, []client.Winner{{UserID: "leaves", Rank: 1, CouponCode: coupons["leaves"].Code, CouponStatus: client.CouponStatusISSUED}}, winnersOf(t, node, event.ID))
	site.RequirePromisesHold(t)
}

func TestHousekeepingRemovesNamesAndPhonesASetTimeAfterTheEnd(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	forEver := site.Start(t, func(config *app.Config) { config.PersonalDataDays = 0 })
	node := forEver.Caller
	ids := map[string]int64{}
	for _, name := range []string{"Long Over", "Just Over", "Switched Off", "Running"} {
		ids[name] = node.Create(t, withUniquePhones(client.CampaignKindDrop, 5)).ID
		claim(node, ids[name], "winner", name, "010-2345-1111")
	}
	node.Announce(t, ids["Long Over"], 1)
	node.Patch(rig.Path(ids["Switched Off"], ""), `{"status": "ENDED"}`)
	site.Trigger(t, "catch-up")
	const end = "UPDATE coupon_campaign SET valid_from = now() - interval '1 year', valid_until = now() - make_interval(days => $2) WHERE id = $1"
	execute(t, site, end, ids["Long Over"], 31)
	execute(t, site, end, ids["Just Over"], 29)
	execute(t, site, "UPDATE coupon_campaign SET updated_at = now() - interval '31 days'")
	kept := func() (names []string) {
		site.Trigger(t, "housekeeping")
		for _, id := range ids {
			if winner := winnersOf(t, node, id)[0]; winner.Name+winner.Phone != "" || phoneHolders(t, site, id) != nil {
				names = append(names, winner.Name)
			}
		}
		return names
	}
	require.Len(t, kept(), 4)

	forEver.Stop()
	node = site.Start(t, func(config *app.Config) { config.PersonalDataDays = 30 }).Caller
	require.ElementsMatch(t, []string{"Just Over", "Running"}, kept())
	require.EqualValues(t, 1, node.Stats(t, ids["Long Over"]).Issued)
}
