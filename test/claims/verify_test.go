package claims_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func requireFinding(t *testing.T, site *rig.Site, finding string) {
	t.Helper()
	findings, err := app.Verify(t.Context(), site.Stores, false)
	require.NoError(t, err)
	require.Len(t, findings, 1)
	require.Regexp(t, finding, findings[0])
}

func TestVerifyNamesDamage(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	working := site.Start(t)
	useEverything(t, working.Caller)
	// Nothing may mend the damage before it is found.
	working.Stop()
	node := site.StartAPI(t).Caller
	site.RequirePromisesHold(t)

	// Campaign 1 is an announced event, 3 has codes and 4 a shared one.
	for finding, c := range map[string]struct{ damage, undo string }{
		"campaign 1 round 1: 1 coupons for 1 users, with a count of 0": {
			"UPDATE campaign_round SET issued = 0 WHERE campaign_id = 1", "UPDATE campaign_round SET issued = 1 WHERE campaign_id = 1"},
		"campaign 1 round 1: 2 coupons for 2 users, .* a limit of 1": {
			"INSERT INTO coupon (campaign_id, round, owned, code, user_id) VALUES (1, 1, true, 'EXTRA', 'x')", "DELETE FROM coupon WHERE code = 'EXTRA'"},
		"campaign 3: 2 codes, 0 revoked and 0 imported as used, with counts of 1, 0 and 0": {
			"INSERT INTO coupon (campaign_id, code) VALUES (3, 'EXTRA')", "DELETE FROM coupon WHERE code = 'EXTRA'"},
		"campaign 4: 1 uses worth 1000 stand, with counts of 2": {
			"UPDATE campaign_tally SET used = 2 WHERE campaign_id = 4; INSERT INTO campaign_activity (campaign_id, period, redeemed) VALUES (4, 'epoch', 1)",
			"UPDATE campaign_tally SET used = 1 WHERE campaign_id = 4; DELETE FROM campaign_activity WHERE period = 'epoch'"},
		"campaign 4: .* a budget of 999": {"UPDATE coupon_campaign SET budget = 999 WHERE id = 4", "UPDATE coupon_campaign SET budget = NULL"},
		"campaign 4: its report adds up to 0 codes and 1 uses worth 1001": {
			"INSERT INTO campaign_activity (campaign_id, period, discount) VALUES (4, 'epoch', 1)", "DELETE FROM campaign_activity WHERE period = 'epoch'"},
		"campaign 4: a user has 1 uses of the shared code, with a count of 0": {"UPDATE shared_use SET uses = 0", "UPDATE shared_use SET uses = 1"},
		"one of its coupons disagree on whether it is spent": {
			"UPDATE coupon SET status = 0, used_at = NULL, redemption_id = NULL WHERE campaign_id = 1",
			"UPDATE coupon SET status = 1, used_at = now(), redemption_id = (SELECT id FROM redemption WHERE order_id = 'order-0') WHERE campaign_id = 1"},
		"outside its own window":       {"UPDATE coupon SET valid_until = now() - interval '1 day' WHERE campaign_id = 1", "UPDATE coupon SET valid_until = NULL"},
		"for more than its own amount": {"UPDATE coupon SET amount = 1 WHERE campaign_id = 1", "UPDATE coupon SET amount = NULL"},
		"is COMPLETED, but its history has 0 uses and 1 cancels": {
			"UPDATE coupon_usage_history SET action = 'CANCEL_USE' WHERE order_id = 'order-0'", "UPDATE coupon_usage_history SET action = 'USE'"},
		"has been COMPLETED and unfinished since": {
			"UPDATE redemption SET unfinished = true, updated_at = now() - interval '2 hours' WHERE order_id = 'order-0'", "UPDATE redemption SET unfinished = false"},
	} {
		t.Run("in Postgres: "+finding, func(t *testing.T) {
			execute(t, site, c.damage)
			defer execute(t, site, c.undo)
			requireFinding(t, site, finding)
		})
	}

	// Each script damages a drop that has given 2 of its 4 places.
	for finding, damage := range map[string]string{
		"Redis has given 3 places, 0 of them still journaled, and Postgres has 2": `redis.call('HSET', state, 'admitted', 3) redis.call('HSET', entrants, 'user-3', '\0\0\0\3\1aaaaa')`,
		"Redis has given 1 places, 0 of them still journaled, and Postgres has 2": `redis.call('HSET', state, 'admitted', 1)`,
		"Redis has given 2 places, and knows only 0 entrants":                     `redis.call('DEL', entrants)`,
		"Redis has version 99": `redis.call('HSET', control, 'version', 99, 'document', '{"Version": 99}', 'barred', 'campaign_paused')`,
	} {
		t.Run("in Redis: "+finding, func(t *testing.T) {
			id := node.Create(t, rig.Campaign(drop, 4)).ID
			queueUp(t, node, id, 1, 2)
			rig.Await(t, "the journal is clear", func() bool { return len(roundKeys(t, site, id, "1:journal")) == 0 })
			keys := each([]string{"control", "1:state", "1:entrants"}, func(ending string) string { return roundKeys(t, site, id, ending)[0] })
			require.NoError(t, site.Redis.Eval(t.Context(), "local control, state, entrants = unpack(KEYS) "+damage+" return 0", keys).Err())
			requireFinding(t, site, fmt.Sprintf("campaign %d.*%s", id, finding))

			findings, err := app.Verify(t.Context(), site.Stores, true)
			require.NoError(t, err)
			require.Empty(t, findings)
			// A node that had read the damaged campaign would keep it.
			require.Equal(t, map[string]int{"in": 4, "409 sold_out": 6}, rush(id, 1, 10, site.StartAPI(t).Caller))
		})
	}
}

func TestVerifyRecountsLotsCapsAndPools(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t).Caller
	input := givingPartnerCodes(lotOf(2, 1))
	input.PerUserLimit = new(int64(1))
	id := node.Create(t, input).ID
	node.FillPool(t, id, numbered("gift", 3))
	queueUp(t, node, id, 1, 40)
	node.Announce(t, id, 1)
	site.RequirePromisesHold(t)

	const swap = "UPDATE round_contender c SET priority = o.priority FROM round_contender o WHERE c.position IN (2, 3) AND o.position = 5 - c.position"
	const hide = "UPDATE round_contender SET round = 3 - round WHERE position = 1"
	for finding, c := range map[string]struct{ damage, undo string }{
		"2 contenders are not ranked by their own ticket":       {swap, swap},
		"1 winners come after a contender who has not won":      {swap, swap},
		"1 entrants have a lower ticket than a winner":          {hide, hide},
		"0 were promoted and 1 wait, with counts of .* 0 and 0": {"UPDATE campaign_round SET waiting = 0", "UPDATE campaign_round SET waiting = 1"},
		"a user has won 1 times, with a limit of 0":             {"UPDATE coupon_campaign SET per_user_limit = 0", "UPDATE coupon_campaign SET per_user_limit = 1"},
		"its pool has 2 unused and 1 given codes, of which winners have 2": {
			"UPDATE partner_code SET state = 'UNUSED' WHERE code = 'gift-0001'", "UPDATE partner_code SET state = 'GIVEN' WHERE code = 'gift-0001'"},
	} {
		execute(t, site, c.damage)
		findings, err := app.Verify(t.Context(), site.Stores, false)
		require.NoError(t, err)
		require.Regexp(t, finding, findings)
		execute(t, site, c.undo)
	}
}
