package coupon

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDiscount(t *testing.T) {
	for name, c := range map[string]struct {
		reward       Reward
		amount, want int64
	}{
		"a half rounds up":      {Reward{Type: DiscountRate, Percent: 15}, 3490, 524},
		"less rounds down":      {Reward{Type: DiscountRate, Percent: 0.01}, 4999, 0},
		"the cap holds":         {Reward{Type: DiscountRate, Percent: 50, MaxAmount: 700}, 3000, 700},
		"all of the most":       {Reward{Type: DiscountRate, Percent: 100}, MaxAmount, MaxAmount},
		"no negative total":     {Reward{Type: DiscountAmount, Amount: 5000}, 3000, 3000},
		"a fixed amount":        {Reward{Type: DiscountAmount, Amount: 500}, 3000, 500},
		"a gift takes none off": {Reward{Type: ItemGift, SKU: "mug", Quantity: 1}, 3000, 0},
	} {
		assert.Equal(t, c.want, c.reward.Discount(c.amount), name)
	}
}

func TestEveryPercentageMatchesExactArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hundredths := rapid.Int64Range(1, 10_000).Draw(t, "hundredths")
		amount := rapid.Int64Range(0, MaxAmount).Draw(t, "amount")
		var problems Problems
		reward := problems.reward(Reward{Type: DiscountRate, Percent: float64(hundredths) / 100})
		require.Empty(t, problems)

		exact := new(big.Rat).Mul(big.NewRat(hundredths, 10_000), big.NewRat(amount, 1))
		exact.Add(exact, big.NewRat(1, 2))
		require.Equal(t, new(big.Int).Div(exact.Num(), exact.Denom()).Int64(), reward.Discount(amount))
	})
}

func TestStackedDiscountsNeverPassTheAmount(t *testing.T) {
	campaigns := rapid.Custom(func(t *rapid.T) *Campaign {
		return &Campaign{Currency: "KRW", Stackable: true, ValidUntil: newYear.Add(day), Reward: Reward{
			Type:    rapid.SampledFrom([]RewardType{DiscountRate, DiscountAmount, ItemGift}).Draw(t, "type"),
			Percent: float64(rapid.IntRange(1, 10_000).Draw(t, "hundredths")) / 100,
			Amount:  rapid.Int64Range(1, MaxAmount).Draw(t, "off"),
		}}
	})
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Int64Range(0, MaxAmount).Draw(t, "amount")
		snapshot, order := snapshotOf(amount, rapid.SliceOfN(campaigns, 1, MaxCodesPerOrder).Draw(t, "campaigns")...)
		price, refusal := snapshot.Quote(order)
		if refusal != nil {
			require.Equal(t, NothingToDiscount, refusal.Reason)
			for _, sent := range snapshot.Coupons {
				require.Zero(t, sent.Campaign.Reward.Discount(amount))
				require.NotEqual(t, ItemGift, sent.Campaign.Reward.Type)
			}
			return
		}
		require.Equal(t, order.Codes, price.Codes())
		for _, applied := range price.Applied {
			require.True(t, applied.Discount > 0 || applied.Discount == 0 && applied.Reward.Type == ItemGift)
		}
		require.LessOrEqual(t, price.Applied.Discount(), amount)
	})
}
