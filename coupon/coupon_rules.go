package coupon

import "time"

// Shopper is the user who wants to use a coupon. With the zero value, the rules about a user do not apply.
type Shopper struct {
	UserID string
	// Uses counts the user's uses of a shared code that have not been cancelled.
	Uses int64
}

// rule is one reason to refuse a coupon.
type rule struct {
	reason Reason
	detail string
	// temporary is true if the coupon is expected to become usable later.
	temporary bool
	broken    func(*Coupon, ruleInput) bool
}

// ruleInput is what a rule may read besides the coupon. order and coupons are set for orderRules only.
type ruleInput struct {
	shopper Shopper
	now     time.Time
	order   *cart
	coupons map[string]*Coupon
}

func (r rule) refusal() *Error { return Refuse(r.reason, r.detail) }

var spentRule = rule{
	reason: CouponUsed, detail: "The coupon has been used, or is held for an order.",
	broken: func(c *Coupon, _ ruleInput) bool { return c.spent() },
}

var revokedRule = rule{
	reason: CouponRevoked, detail: "The coupon has been revoked.",
	broken: func(c *Coupon, _ ruleInput) bool { return c.Stored == Revoked },
}

// budgetRule refuses every order once nothing is left. Quote refuses those that need more than is left.
var budgetRule = rule{
	reason: BudgetExhausted, detail: "The campaign's budget has too little left for this discount.", temporary: true,
	broken: func(c *Coupon, _ ruleInput) bool { return !c.Campaign.affords(1) },
}

// couponRules apply whatever the order, and the first that is broken is reported. The query CouponWallet repeats
// some, and TestSQLAgreesOnExpiredAndUsable in db checks both.
var couponRules = []rule{
	{
		reason: CouponNotYours, detail: "The coupon belongs to another user.",
		broken: func(c *Coupon, in ruleInput) bool {
			return c.Owned && in.shopper.UserID != "" && c.UserID != in.shopper.UserID
		},
	},
	spentRule,
	revokedRule,
	{
		reason: CouponExpired, detail: "The coupon has expired.",
		broken: func(c *Coupon, in ruleInput) bool { return c.StatusAt(in.now) == Expired },
	},
	{
		reason: CouponNotYetValid, detail: "The coupon is not valid yet.", temporary: true,
		broken: func(c *Coupon, in ruleInput) bool { return c.Unannounced || in.now.Before(c.ValidFrom()) },
	},
	{
		reason: CampaignPaused, detail: "The coupon's campaign is paused.", temporary: true,
		broken: func(c *Coupon, _ ruleInput) bool { return c.Campaign.Status == Paused },
	},
	{
		reason: CampaignEnded, detail: "The coupon's campaign has ended.",
		broken: func(c *Coupon, _ ruleInput) bool { return c.Campaign.Status == Ended },
	},
	{
		reason: SoldOut, detail: "The code has been used as often as it may be.",
		broken: func(c *Coupon, _ ruleInput) bool { return c.usesLeft() == 0 },
	},
	{
		reason: UserLimitReached, detail: "This user has used the code as often as one user may.",
		broken: func(c *Coupon, in ruleInput) bool { return c.atUserLimit(in.shopper.Uses) },
	},
	budgetRule,
	{
		reason: WrongKind, detail: "The coupon stands for a partner's code, which is spent with the partner.",
		broken: func(c *Coupon, _ ruleInput) bool { return c.Reward().Type == PartnerCode },
	},
}

// Unusable returns the refusal that redeeming the coupon would give whatever the order, or "" if there is none.
func (c *Coupon) Unusable(by Shopper, now time.Time) Reason {
	for _, rule := range couponRules {
		if rule.broken(c, ruleInput{shopper: by, now: now}) {
			return rule.reason
		}
	}
	return ""
}

// checkUsableLater refuses a coupon that the user can use neither now nor later.
func (c *Coupon) checkUsableLater(by Shopper, now time.Time) error {
	for _, rule := range couponRules {
		if !rule.temporary && rule.broken(c, ruleInput{shopper: by, now: now}) {
			return rule.refusal()
		}
	}
	return nil
}

func (c *Coupon) spent() bool { return c.Stored == Used || c.Stored == OnHold }

func (c *Coupon) atUserLimit(uses int64) bool {
	return c.Campaign.PerUserLimit > 0 && uses >= c.Campaign.PerUserLimit
}

// usesLeft returns how many more orders may use the coupon, or Unlimited.
func (c *Coupon) usesLeft() int64 {
	switch {
	case !c.Stored.Unspent():
		return 0
	case !c.Campaign.Kind.HasSharedCode():
		return 1
	default:
		return Stock{Taken: c.Uses, Limit: c.Campaign.Limit}.Left()
	}
}

// CheckNotRevoked refuses a revoked coupon. Only a revoke takes a win back: the winner of a used or expired
// coupon is still shown as a winner.
func (c *Coupon) CheckNotRevoked() error {
	if revokedRule.broken(c, ruleInput{}) {
		return revokedRule.refusal()
	}
	return nil
}

// DeadCard reports whether the coupon is a gift card that could not spend a credit. A pause passes, and so does not count.
func (c *Coupon) DeadCard(jobRevoked bool, now time.Time) bool {
	credited := *c
	if credited.Stored == Used {
		credited.Stored = Issued
	}
	return c.Reward().IsCard() && (jobRevoked || credited.checkUsableLater(Shopper{}, now) != nil)
}

// CheckRevoke refuses a coupon that cannot be revoked. Revoking one twice is allowed, and so is a gift card
// that orders have emptied.
func (c *Coupon) CheckRevoke() error {
	switch {
	case c.Campaign.Kind.HasSharedCode():
		return Refuse(WrongKind, "A shared code is stopped by pausing or ending its campaign.")
	case c.spent() && c.Debited == 0:
		return spentRule.refusal()
	default:
		return nil
	}
}

// CheckAssign refuses a coupon that cannot be given to the user. One that they already own passes, whatever its status.
func (c *Coupon) CheckAssign(userID string, now time.Time) error {
	if c.Unannounced {
		return UnknownCode(c.Code)
	}
	if err := c.Campaign.CheckHasCodes(); err != nil || c.Owned && c.UserID == userID {
		return err
	}
	if err := CheckNewID("userId", userID); err != nil {
		return err
	}
	return c.checkUsableLater(Shopper{UserID: userID}, now)
}

// CheckTakesCodes refuses a campaign that cannot get new codes, because of its kind or because it has ended.
func (c *Campaign) CheckTakesCodes(now time.Time) error {
	if err := c.CheckHasCodes(); err != nil {
		return err
	}
	if (&Coupon{Campaign: c}).checkUsableLater(Shopper{}, now) != nil {
		return Refuse(CampaignEnded, "The campaign has ended, so a new coupon could not be used.")
	}
	return nil
}
