package codes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestAGiftCardsBalanceSurvivesAnExportAndAnImport(t *testing.T) {
	t.Parallel()
	newCards := func() desk {
		admin, input := rig.NewSite(t).Start(t).Caller, rig.Campaign(client.CampaignKindCodes, noLimit)
		input.Reward = &client.Reward{Type: client.RewardTypeBALANCE, Amount: 50_000}
		return desk{admin, t, admin.Create(t, input)}
	}
	requireBalances := func(d desk, want map[string]int64) {
		t.Helper()
		for code, balance := range want {
			card := d.coupon(code)
			require.Equal(t, balance, *card.Balance, code)
			require.Equal(t, balance == 0, card.Status == client.CouponStatusUSED, code)
		}
	}
	d := newCards()
	job := d.finish(d.upload("", "Code,Initial Balance,Current Balance,Used\nCARD0001,50000,\"12,500\",3\nCARD0002,50000,0,5\nCARD0003,9000,9000,0\n"))
	require.Equal(t, client.JobStatusSUCCEEDED, job.Status)
	d.finish(d.upload("", "code,balance,status\nCARD0009,0,revoked\n"))
	requireBalances(d, map[string]int64{"CARD0009": 0})
	requireBalances(d, map[string]int64{"CARD0001": 12_500, "CARD0002": 0, "CARD0003": 9000})
	d.spend("ada", "order-1", "CARD0001")
	require.EqualValues(t, 1000, d.spend("ada", "order-2", "CARD0003").Total)

	moved := newCards()
	require.Equal(t, client.JobStatusSUCCEEDED, moved.finish(moved.upload("", string(d.Get(d.path("/coupons?format=csv")).Body))).Status)
	requireBalances(moved, map[string]int64{"CARD0001": 2500, "CARD0002": 0, "CARD0003": 0})

	held := rig.Order("ada", "order-3", "CARD0001")
	held.HoldSeconds = new(int64(600))
	rig.Await(t, "the card is held", func() bool { return d.Redeem(held).Outcome() == "200 HELD" })
	require.Contains(t, string(d.Get(d.path("/coupons?format=csv")).Body), "CARD0001,HELD,", "an import must refuse a balance that a hold may add to")

	for file, problem := range map[string]string{
		"code,used\nCARD0004,2\n":                   "does not say what is left",
		"code,balance\nCARD0004,\nCARD0005,1\n":     "the balance is missing",
		"code,balance\nCARD0004,-5\n":               "balance",
		"code,status,balance\nCARD0004,used,5000\n": "marked as used, and has a balance",
	} {
		refused := d.finish(d.upload("", file))
		require.Equal(t, client.JobStatusFAILED, refused.Status, file)
		require.Contains(t, rig.JSON(refused), problem)
	}
	require.Contains(t, string(d.upload("", "code,gift_balance\nCARD0004,5000\n").Body), "map it to balance")
}
