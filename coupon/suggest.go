package coupon

import (
	"cmp"
	"slices"
)

// exactUpTo is how many coupons are tried in every order: six make 1,956 stacks.
const exactUpTo = 6

// Suggestion is what a user's coupons can do for an order.
type Suggestion struct {
	// Best has no coupon if none would take anything off.
	Best Price
	// Offers has each coupon by itself, the largest discount first.
	Offers []Offer
}

// Offer is what one coupon would do as an order's only one.
type Offer struct {
	Code     string
	Discount int64
	Refusal  Reason
}

// Suggest finds those of the order's codes that take the most off together, and the order to send them in. Of stacks
// that take off the same, it prefers the shorter, and of coupons the one that expires first. It leaves gift cards out.
func (s *CheckoutSnapshot) Suggest(order Order) (suggestion Suggestion) {
	search := stackSearch{cart: &cart{Order: order}}
	for _, code := range s.byExpiry(order.Codes) {
		search.cart.Codes = []string{code}
		price, refusal := s.quote(search.cart, rules)
		offer, c := Offer{Code: code, Discount: price.Applied.Discount()}, s.Coupons[code]
		if refusal != nil {
			offer.Refusal = refusal.Reason
		}
		suggestion.Offers = append(suggestion.Offers, offer)
		// A discount that is too much for its budget may fit after another coupon.
		if refusal == nil || s.check(search.cart, rules) == nil {
			search.candidates = append(search.candidates, candidate{c, c.discount(sum(search.cart.discountable(c, order.parts())))})
		}
	}
	slices.SortStableFunc(suggestion.Offers, func(a, b Offer) int { return cmp.Compare(b.Discount, a.Discount) })
	if len(suggestion.Offers) == 0 || suggestion.Offers[0].Discount == 0 {
		return suggestion
	}
	search.best, search.bestDiscount = []*Coupon{s.Coupons[suggestion.Offers[0].Code]}, suggestion.Offers[0].Discount
	order.Codes = nil
	for _, c := range search.run() {
		order.Codes = append(order.Codes, c.Code)
	}
	suggestion.Best, _ = s.Quote(order) // the search has kept to the rules
	return suggestion
}

func (s *CheckoutSnapshot) byExpiry(codes []string) []string {
	codes = slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return s.Coupons[code] == nil || s.Coupons[code].Reward().IsCard() })
	slices.SortStableFunc(codes, func(a, b string) int { return s.Coupons[a].ValidUntil().Compare(s.Coupons[b].ValidUntil()) })
	return codes
}

// candidate is a coupon with its discount on the untouched order, which is the most that it gives in any stack.
type candidate struct {
	*Coupon
	atMost int64
}

type stackSearch struct {
	cart         *cart
	candidates   []candidate
	best         []*Coupon
	bestDiscount int64
}

// run tries every stack of the most valuable candidates. The others are then added one by one, where they help.
func (s *stackSearch) run() []*Coupon {
	candidates := slices.DeleteFunc(s.candidates, func(c candidate) bool { return !c.Campaign.Stackable || c.atMost == 0 })
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.atMost, a.atMost) })
	if len(candidates) > exactUpTo {
		// A stack has only one coupon of a campaign.
		seen := map[int64]bool{}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
			again := seen[c.Campaign.ID]
			seen[c.Campaign.ID] = true
			return again
		})
	}
	first := min(len(candidates), exactUpTo)
	s.extend(nil, 0, s.cart.parts(), candidates[:first])

	left := s.cart.parts()
	for _, c := range s.best {
		s.cart.apply(c, left)
	}
	for _, c := range candidates[first:] {
		if len(s.best) < MaxCodesPerOrder && s.gain(s.best, c.Coupon, left) > 0 {
			s.cart.apply(c.Coupon, left)
			s.best = append(s.best, c.Coupon)
		}
	}
	return s.best
}

// extend tries each of the others after a stack that has taken discount off, and left so much of each part.
func (s *stackSearch) extend(stack []*Coupon, discount int64, left []int64, others []candidate) {
	var othersAtMost int64
	for _, c := range others {
		othersAtMost += c.atMost
	}
	for i, next := range others {
		gain := s.gain(stack, next.Coupon, left)
		if gain == 0 {
			continue
		}
		longer := append(slices.Clip(stack), next.Coupon)
		if s.beatsBest(discount+gain, len(longer)) {
			s.best, s.bestDiscount = longer, discount+gain
		}
		if s.beatsBest(discount+min(gain+othersAtMost-next.atMost, sum(left)), len(longer)+1) {
			after := slices.Clone(left)
			s.cart.apply(next.Coupon, after)
			s.extend(longer, discount+gain, after, slices.Concat(others[:i], others[i+1:]))
		}
	}
}

func (s *stackSearch) beatsBest(discount int64, coupons int) bool {
	return discount > s.bestDiscount || discount == s.bestDiscount && coupons < len(s.best)
}

// gain returns what one more coupon would take off, or 0 if the order would be refused with it.
func (s *stackSearch) gain(stack []*Coupon, next *Coupon, left []int64) int64 {
	if slices.ContainsFunc(stack, func(c *Coupon) bool { return !c.stacksWith(next) || !next.stacksWith(c) }) {
		return 0
	}
	if gain := next.discount(sum(s.cart.discountable(next, left))); next.Campaign.affords(gain) {
		return gain
	}
	return 0
}
