package coupon

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var someNames = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 2)

// drawMoney favours amounts that round badly, and those whose products overflow 64 bits.
func drawMoney(t *rapid.T, largest int64, label string) int64 {
	return rapid.OneOf(rapid.Int64Range(0, 12), rapid.Int64Range(0, 20_000), rapid.Int64Range(largest/2, largest)).Draw(t, label)
}

func drawCampaign(t *rapid.T) *Campaign {
	c := &Campaign{Kind: Codes, Currency: "KRW", Stackable: true, ValidUntil: newYear.Add(day), Reward: Reward{Type: rapid.SampledFrom(rewardTypes).Draw(t, "reward")}}
	switch c.Reward.Type {
	case DiscountRate:
		c.Reward.Percent = float64(rapid.IntRange(1, wholeInBasisPoints).Draw(t, "rate")) / 100
		fallthrough
	case FreeShipping:
		c.Reward.MaxAmount = rapid.SampledFrom([]int64{0, 0, 700}).Draw(t, "cap")
	case DiscountAmount, Balance:
		c.Reward.Amount = max(drawMoney(t, MaxAmount, "amount"), 1)
	}
	if rapid.IntRange(0, 3).Draw(t, "narrow") == 0 {
		c.AppliesTo = AppliesTo{Categories: someNames.Draw(t, "categories"), ExcludeSKUs: someNames.Draw(t, "excluded")}
	}
	if c.Reward.Type != ItemGift && rapid.IntRange(0, 3).Draw(t, "limited") == 0 {
		c.Budget = max(drawMoney(t, MaxAmount, "budget"), 1)
	}
	return c
}

func drawCart(t *rapid.T, order Order) Order {
	const largest = MaxAmount / 6
	order.Amount, order.Lines, order.Shipping = 0, nil, drawMoney(t, largest, "shipping")
	for i := range rapid.IntRange(1, 5).Draw(t, "lines") {
		line := Line{
			ID: fmt.Sprint(i), SKU: rapid.SampledFrom([]string{"a", "b", "z"}).Draw(t, "sku"), Categories: someNames.Draw(t, "categories"),
			Quantity: rapid.SampledFrom([]int64{1, 2, 3, 7, MaxAmount}).Draw(t, "quantity"), Amount: drawMoney(t, largest, "price"),
		}
		order.Lines, order.Amount = append(order.Lines, line), order.Amount+line.Amount
	}
	return order
}

func drawCheckout(t *rapid.T, coupons int) (*CheckoutSnapshot, Order) {
	snapshot, order := snapshotOf(0, rapid.SliceOfN(rapid.Custom(drawCampaign), 1, coupons).Draw(t, "campaigns")...)
	return snapshot, drawCart(t, order)
}

func TestEachShareIsWithinAUnitOfItsExactValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := drawCart(t, Order{}).parts()
		amount := rapid.Int64Range(0, sum(weights)).Draw(t, "amount")
		shares := shareOut(amount, weights)
		require.Equal(t, amount, sum(shares))
		for i, share := range shares {
			exact := new(big.Int).Mul(big.NewInt(amount), big.NewInt(weights[i]))
			require.Contains(t, []int64{0, 1}, share-exact.Div(exact, big.NewInt(max(sum(weights), 1))).Int64())
			require.LessOrEqual(t, share, weights[i])
		}
	})
}

func TestARedemptionGetsItsPreviewAndTheSharesAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshot, order := drawCheckout(t, 5)
		preview, refusal := snapshot.Quote(order)
		r := &Redemption{Order: order, Price: preview, Status: Pending, CreatedAt: snapshot.Now}
		r.Use(snapshot)
		require.Equal(t, reasonOf(refusal), r.FailureCode)
		require.Equal(t, preview, r.Price)

		for _, applied := range r.Applied {
			require.Equal(t, applied.Discount, sum(applied.Shares)+applied.Shipping)
			require.GreaterOrEqual(t, min(slices.Min(applied.Shares), applied.Shipping), int64(0))
			to := snapshot.Coupons[applied.Code].Campaign.AppliesTo
			for i, line := range order.Lines {
				named := len(to.Categories) == 0 || slices.ContainsFunc(line.Categories, func(name string) bool { return slices.Contains(to.Categories, name) })
				require.True(t, applied.Shares[i] == 0 || named && !slices.Contains(to.ExcludeSKUs, line.SKU))
			}
		}
		for i, line := range order.Lines {
			require.LessOrEqual(t, r.Applied.LineDiscount(i), line.Amount)
		}
		require.LessOrEqual(t, r.Applied.ShippingDiscount(), order.Shipping)
	})
}

// accounts books debits as the database does, on the budgets and cards of a snapshot.
type accounts struct{ *CheckoutSnapshot }

func (a accounts) step(r *Redemption, step func()) {
	before := r.Clone()
	step()
	for _, debit := range r.DebitsSince(before) {
		if debit.Uses > 0 {
			continue // Use has taken it from the snapshot
		}
		c := a.Coupons[debit.Code]
		c.Campaign.BudgetUsed += debit.Amount
		if c.Reward().IsCard() {
			c.debit(debit.Amount)
		} else if debit.Uses < 0 {
			c.Stored = Issued
		}
	}
}

func (a accounts) requireWithinLimits(t *rapid.T) {
	for _, c := range a.Coupons {
		require.True(t, c.Campaign.BudgetUsed >= 0 && (c.Campaign.Budget == 0 || c.Campaign.BudgetUsed <= c.Campaign.Budget))
		require.True(t, c.Debited >= 0 && c.Debited <= c.Campaign.Reward.Amount)
	}
}

func drawReturn(t *rapid.T, r *Redemption, everything bool) ReturnRequest {
	request, left := ReturnRequest{ID: fmt.Sprint(len(r.Returns))}, r.LeftToReturn()
	for i, line := range r.Order.Lines {
		units := left[i]
		if !everything {
			units = rapid.Int64Range(0, units).Draw(t, "units")
		}
		if units > 0 {
			request.Lines = append(request.Lines, ReturnedLine{line.ID, units})
		}
	}
	request.Shipping = rapid.Int64Range(0, left[len(left)-1]).Draw(t, "shipping")
	return request
}

func TestRefundsAddUpAndBudgetsAndBalancesComeBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshot, order := drawCheckout(t, 4)
		books := accounts{snapshot}
		var open []*Redemption
		takeBack := func(r *Redemption, everything bool, deadCards []string) {
			books.step(r, func() { require.Nil(t, r.Return(drawReturn(t, r, everything), deadCards, newYear)) })
			latest := r.Returns[len(r.Returns)-1]
			require.GreaterOrEqual(t, min(latest.Refund, slices.Min(latest.Credits)), int64(0))
		}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			var r *Redemption
			if at := rapid.IntRange(-1, len(open)-1).Draw(t, "order"); at >= 0 {
				r = open[at]
			}
			switch action := rapid.IntRange(0, 5).Draw(t, "action"); {
			case r == nil:
				order.Codes = rapid.Permutation(order.Codes).Draw(t, "codes")
				r = &Redemption{Order: drawCart(t, order), Status: Pending, CreatedAt: newYear}
				r.Order.Codes = r.Order.Codes[:rapid.IntRange(1, len(order.Codes)).Draw(t, "sent")]
				if r.Use(snapshot); r.Spent {
					open = append(open, r)
				}
			case action == 0:
				books.step(r, func() { require.Nil(t, r.Cancel(Cancellation{})) })
			case action == 1 || r.Status != Completed:
				books.step(r, r.CancelUse)
			default:
				dead := slices.DeleteFunc(slices.Clone(order.Codes), func(code string) bool { return action != 2 || !snapshot.Coupons[code].Reward().IsCard() })
				takeBack(r, false, dead)
			}
			books.requireWithinLimits(t)
		}

		paidOut := map[string]int64{}
		for _, r := range open {
			if r.Status == Completed {
				takeBack(r, true, nil)
			}
			books.step(r, r.CancelUse)
			require.Equal(t, Cancelled, r.Status)
			var refunds, discounts, amounts int64
			for _, accepted := range r.Returns {
				refunds, discounts, amounts = refunds+accepted.Refund-sum(accepted.PaidOut), discounts+accepted.DiscountReturned()+sum(accepted.PaidOut), amounts+accepted.Amount
			}
			if r.CancelReason == AllReturned {
				require.Equal(t, []int64{r.Total(r.Order), r.Applied.Discount(), r.Order.Amount}, []int64{refunds, discounts, amounts})
			}
			for _, applied := range r.Applied {
				paidOut[applied.Code] += applied.PaidOut
			}
		}
		for code, c := range snapshot.Coupons {
			require.Equal(t, []int64{paidOut[code], paidOut[code]}, []int64{c.Debited, c.Campaign.BudgetUsed})
		}
	})
}

// bestByTrial quotes every stack of the codes, in every order.
func bestByTrial(snapshot *CheckoutSnapshot, order Order, others []string) (best int64) {
	if len(order.Codes) > 0 {
		price, _ := snapshot.Quote(order)
		best = price.Applied.Discount()
	}
	for i, code := range others {
		longer := order
		longer.Codes = append(slices.Clip(order.Codes), code)
		best = max(best, bestByTrial(snapshot, longer, slices.Concat(others[:i], others[i+1:])))
	}
	return best
}

func TestASuggestionIsTheBestOfAllStacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshot, order := drawCheckout(t, 9)
		for _, code := range order.Codes {
			snapshot.Coupons[code].Campaign.Stackable = rapid.IntRange(0, 5).Draw(t, "stackable") > 0
		}
		suggestion, coupons := snapshot.Suggest(order), snapshot.byExpiry(order.Codes)
		require.Len(t, suggestion.Offers, len(coupons))
		best := suggestion.Best.Applied.Discount()
		for _, offer := range suggestion.Offers {
			require.LessOrEqual(t, offer.Discount, best)
		}
		require.Empty(t, suggestion.Best.Skipped)
		if order.Codes = nil; len(coupons) <= 5 {
			require.Equal(t, bestByTrial(snapshot, order, coupons), best)
		}
	})
}
