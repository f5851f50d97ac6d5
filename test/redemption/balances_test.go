package redemption_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/cmd/dibs/app"
	"github.com/dibs/dibs/test/rig"
)

func cardOf(amount int64) term {
	return giving(client.Reward{Type: client.RewardTypeBALANCE, Amount: amount})
}

func budgetOf(amount int64) term { return func(in *client.CampaignInput) { in.Budget.Set(amount) } }

// requireCard checks a card's balance, and that its history adds up to what has been taken.
func (s shop) requireCard(t *testing.T, v voucher, status client.CouponStatus, balance int64) {
	t.Helper()
	card := s.coupon(t, v)
	require.Equal(t, status, card.Status)
	require.Equal(t, balance, *card.Balance)
	for _, row := range s.history(t, "code="+v.code) {
		if row.Action == client.HistoryActionUSE {
			row.Amount = -row.Amount
		}
		balance -= row.Amount
	}
	require.Equal(t, card.Reward.Amount, balance)
}

func TestBudgetsAndCards(t *testing.T) {
	inBothForms(t, func(t *testing.T, form rig.Option) {
		openShop(t, form).play(t, aSmallerDiscountStillFits, aHoldCountsAgainstABudget, aRushNeverPassesABudget,
			twoCardsPayOneOrder, aCardPaysLast, aHoldCountsAgainstACard, aRushNeverOverdrawsACard)
	})
}

func aSmallerDiscountStillFits(t *testing.T, s shop) {
	v := s.shared(t, -1, perUser(-1), budgetOf(1000))
	first := s.spend(t, worth(8000, orderOf(v)))
	require.Equal(t, "409 budget_exhausted", s.redeem(worth(3000, orderOf(v))).Outcome())
	s.spend(t, worth(2000, orderOf(v)))
	require.False(t, s.coupon(t, v).Usable)
	require.Equal(t, "409 limit_below_taken", s.Patch(rig.Path(v.campaign, ""), `{"budget": 999}`).Outcome())
	s.refund(t, first)
	s.spend(t, worth(8000, orderOf(v)))
	s.edit(t, v, `{"budget": null}`)
	s.spend(t, orderOf(v))
	require.EqualValues(t, 2000, s.Stats(t, v.campaign).DiscountTotal)
}

func aHoldCountsAgainstABudget(t *testing.T, s shop) {
	mine := s.owned(t, budgetOf(1500))
	theirs := s.issue(t, mine.campaign, "other")
	held := s.spend(t, heldFor(anHour, orderOf(mine)))
	require.Equal(t, "409 budget_exhausted", s.redeem(orderBy("other", theirs)).Outcome())
	s.endHold(t, held)
	s.spend(t, orderBy("other", theirs))
}

func aRushNeverPassesABudget(t *testing.T, s shop) {
	v := s.shared(t, -1, budgetOf(5500))
	answers := rig.AtOnce(12, func(i int) rig.Answer { return s.redeem(orderBy(fmt.Sprint("user-", i), v)) })
	require.Equal(t, map[string]int{"201 COMPLETED": 5, "409 budget_exhausted": 7}, rig.Tally(answers))
}

func twoCardsPayOneOrder(t *testing.T, s shop) {
	first := s.owned(t, cardOf(5000))
	second := s.issue(t, first.campaign, buyer)
	r := s.spend(t, worth(7000, orderOf(first, second)))
	require.Zero(t, r.Total)
	s.requireCard(t, first, client.CouponStatusUSED, 0)
	s.requireCard(t, second, client.CouponStatusISSUED, 3000)
	require.Equal(t, "409 coupon_used", s.redeem(orderOf(first)).Outcome())

	require.EqualValues(t, 7000, s.spend(t, orderOf(second)).Total)
	s.refund(t, r)
	s.requireCard(t, first, client.CouponStatusISSUED, 5000)
	s.requireCard(t, second, client.CouponStatusISSUED, 2000)
}

func aCardPaysLast(t *testing.T, s shop) {
	card := s.owned(t, cardOf(20_000))
	r := s.spend(t, withCart(orderOf(card, s.owned(t)), 800, lineOf("a", 1, 10_000)))
	require.Equal(t, []int64{9800, 1000, 0}, []int64{r.Coupons[0].Discount, r.Coupons[1].Discount, r.Total})
	s.requireCard(t, card, client.CouponStatusISSUED, 10_200)
}

func aHoldCountsAgainstACard(t *testing.T, s shop) {
	card := s.owned(t, cardOf(12_000))
	held := s.spend(t, heldFor(anHour, orderOf(card)))
	s.requireCard(t, card, client.CouponStatusISSUED, 2000)
	s.endHold(t, held)
	require.Zero(t, s.spend(t, worth(11_000, orderOf(card))).Total)
	s.requireCard(t, card, client.CouponStatusISSUED, 1000)
}

func aRushNeverOverdrawsACard(t *testing.T, s shop) {
	card := s.owned(t, cardOf(45_000))
	answers := rig.AtOnce(8, func(int) rig.Answer { return s.redeem(orderOf(card)) })
	require.Equal(t, map[string]int{"201 COMPLETED": 5, "409 coupon_used": 3}, rig.Tally(answers))
	s.requireCard(t, card, client.CouponStatusUSED, 0)
	require.EqualValues(t, 45_000, s.Stats(t, card.campaign).DiscountTotal)
}

func TestPostgresAndVerifyGuardBudgetsAndCards(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.spend(t, orderOf(s.owned(t, cardOf(12_000), budgetOf(10_000))))
	for statement, constraint := range map[string]string{
		"UPDATE campaign_tally SET discount_total = 10001": "tally_discounts_within_budget",
		"UPDATE coupon SET debited = 12001":                "coupon_debits_within_balance",
		"UPDATE coupon SET debited = -1":                   "coupon_debits_within_balance",
	} {
		_, err := s.Postgres.Exec(t.Context(), statement)
		require.ErrorContains(t, err, constraint)
	}
	s.alter(t, "UPDATE coupon SET debited = 9000")
	s.alter(t, "UPDATE coupon_usage_history SET amount = 8000")
	findings, err := app.Verify(t.Context(), s.Stores, false)
	require.NoError(t, err)
	require.Regexp(t, `taken 10000 from a gift card, which counts 9000.*its history shows 8000`, fmt.Sprint(findings))
}
