package coupon

import (
	"math"
	"slices"
)

const wholeInBasisPoints = 10_000

// RewardType is what a coupon gives. A new type also needs its descriptions, which docs/contributing.md lists.
type RewardType string

// The types of reward.
const (
	DiscountRate   RewardType = "DISCOUNT_RATE"
	DiscountAmount RewardType = "DISCOUNT_AMOUNT"
	ItemGift       RewardType = "ITEM_GIFT"
	FreeShipping   RewardType = "FREE_SHIPPING"
	Balance        RewardType = "BALANCE"
	PartnerCode    RewardType = "PARTNER_CODE"
)

var rewardTypes = []RewardType{DiscountRate, DiscountAmount, ItemGift, FreeShipping, Balance, PartnerCode}

// HasAmount reports whether the reward is a fixed sum, which an imported coupon may replace with its own.
func (t RewardType) HasAmount() bool { return t == DiscountAmount || t == Balance }

func (t RewardType) coversGoods() bool { return t != FreeShipping }

func (t RewardType) coversShipping() bool { return t == FreeShipping || t == Balance }

// appliesWithoutDiscount reports whether a coupon is spent even when it takes nothing off the order.
func (t RewardType) appliesWithoutDiscount() bool { return t == ItemGift }

// Reward is a type and the fields of that type. Its JSON form is stored, and sent to endpoints.
type Reward struct {
	Type      RewardType `json:"type"`
	Percent   float64    `json:"percent,omitempty"`
	MaxAmount int64      `json:"maxAmount,omitempty"`
	Amount    int64      `json:"amount,omitempty"`
	SKU       string     `json:"sku,omitempty"`
	Quantity  int64      `json:"quantity,omitempty"`
}

// IsCard reports whether the coupon is a gift card, whose amount can be spent over several orders.
func (r Reward) IsCard() bool { return r.Type == Balance }

// Discount returns what the reward takes off an amount, which is never more than the amount. What a gift
// card pays depends on its balance instead.
func (r Reward) Discount(amount int64) (discount int64) {
	switch r.Type {
	case DiscountAmount:
		discount = min(r.Amount, amount)
	case DiscountRate:
		var rest int64
		if discount, rest = proportion(amount, r.basisPoints(), wholeInBasisPoints); 2*rest >= wholeInBasisPoints {
			discount++
		}
	case FreeShipping:
		discount = amount
	}
	if r.MaxAmount > 0 {
		return min(discount, r.MaxAmount)
	}
	return discount
}

func (r Reward) basisPoints() int64 { return int64(math.Round(r.Percent * 100)) }

func (p *Problems) reward(r Reward) Reward {
	belongs := func(sent bool, field string, to ...RewardType) {
		p.Require(!sent || slices.Contains(to, r.Type), "reward."+field, "belongs to "+ListOf(to, "and")+" only")
	}
	//exhaustive:enforce
	switch r.Type {
	case DiscountRate:
		p.Require(r.Percent > 0 && r.Percent <= 100, "reward.percent", "must be above 0 and at most 100")
		p.Require(float64(r.basisPoints())/100 == r.Percent, "reward.percent", "must have at most two decimals")
		p.money("reward.maxAmount", r.MaxAmount)
	case FreeShipping:
		p.money("reward.maxAmount", r.MaxAmount)
	case DiscountAmount, Balance:
		p.Require(r.Amount > 0, "reward.amount", "must be above 0")
		p.money("reward.amount", r.Amount)
	case ItemGift:
		p.ID("reward.sku", r.SKU)
		p.Require(r.Quantity >= 0 && r.Quantity <= MaxAmount, "reward.quantity", "must be 1 or more")
		r.Quantity = max(r.Quantity, 1)
	case PartnerCode:
	default:
		p.Add("reward.type", "must be "+ListOf(rewardTypes, "or"))
		return r
	}
	belongs(r.Percent != 0, "percent", DiscountRate)
	belongs(r.MaxAmount != 0, "maxAmount", DiscountRate, FreeShipping)
	belongs(r.Amount != 0, "amount", DiscountAmount, Balance)
	belongs(r.SKU != "", "sku", ItemGift)
	belongs(r.Quantity != 0, "quantity", ItemGift)
	return r
}
