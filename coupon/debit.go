package coupon

// Debit is what a step of a redemption takes from one coupon and its campaign. What it gives back is negative.
type Debit struct {
	AppliedCoupon
	// Uses is 1 for a USE and -1 for a CANCEL_USE.
	Uses int64
	// Amount counts against the campaign's budget, and a gift card's balance.
	Amount int64
	// OrderAmount is the order's amount, or the part that was returned. Only a campaign's first coupon has it.
	OrderAmount int64
}

// DebitsSince returns the debits for what has happened since an earlier state.
func (r *Redemption) DebitsSince(before *Redemption) (debits []Debit) {
	var uses int64
	switch {
	case r.Spent && !before.Spent:
		uses = 1
	case before.Spent && !r.Spent:
		uses = -1
	case r.settledSince(before) == nil:
		return nil
	}
	counted := make(map[int64]bool, len(r.Applied))
	for i, applied := range r.Applied {
		debit := Debit{AppliedCoupon: applied, Uses: uses, Amount: r.debited(i)}
		// USE prices the order again, so the earlier state may have other coupons.
		if before.Spent {
			debit.Amount -= before.debited(i)
		}
		if !counted[applied.CampaignID] {
			debit.OrderAmount, counted[applied.CampaignID] = r.amountKept()-before.amountKept(), true
		}
		debits = append(debits, debit)
	}
	return debits
}

// debited returns what the redemption has taken from one of its coupons and not given back.
func (r *Redemption) debited(index int) int64 {
	applied := r.Applied[index]
	if r.Spent {
		return applied.Discount - applied.Returned
	}
	return applied.PaidOut
}

// amountKept is the part of the order's amount that has been neither cancelled nor returned.
func (r *Redemption) amountKept() int64 {
	if !r.Spent {
		return 0
	}
	kept := r.Order.Amount
	for _, accepted := range r.Returns {
		if accepted.Settled {
			kept -= accepted.Amount
		}
	}
	return kept
}
