package coupon

import (
	"fmt"
	"slices"
)

// MaxCodesPerOrder is the most codes that one order may send.
const MaxCodesPerOrder = 10

// Order is a checkout's request to spend some codes.
type Order struct {
	Codes   []string
	UserID  string
	OrderID string
	Amount  int64
	// Lines add up to Amount, if there are any. Shipping is outside it.
	Lines    Lines
	Shipping int64
	Currency string
	// HoldSeconds is 0 for an order that needs no confirm.
	HoldSeconds int64
	// Segments are the user's. Equal leaves them out, since they may change between a request and its retry.
	Segments Segments
}

// OrderInput is an order as it was sent. A nil field was not sent.
type OrderInput struct {
	Codes       []string
	UserID      string
	OrderID     string
	Amount      *int64
	Lines       []LineInput
	Shipping    int64
	Currency    string
	HoldSeconds *int64
	Segments    Segments
	// ClientIP is not copied to the Order, because it is not stored and a retry may come from another address.
	ClientIP string
}

// Guesser returns whoever typed the order's codes.
func (in OrderInput) Guesser() Guesser { return Guesser{UserID: in.UserID, ClientIP: in.ClientIP} }

// ToRedeem checks the input of a redemption, and returns it with its codes in their stored form.
func (in OrderInput) ToRedeem() (Order, error) {
	var problems Problems
	problems.ID("orderId", in.OrderID)
	return in.withCodes(problems)
}

// ToPreview is ToRedeem for a cart that may have no order id yet.
func (in OrderInput) ToPreview() (Order, error) {
	var problems Problems
	problems.OptionalID("orderId", in.OrderID)
	return in.withCodes(problems)
}

// WithoutCodes is ToPreview for a cart that names no codes.
func (in OrderInput) WithoutCodes() (Order, error) {
	var problems Problems
	problems.OptionalID("orderId", in.OrderID)
	order := in.check(&problems)
	return order, problems.Err()
}

func (in OrderInput) check(problems *Problems) Order {
	order := Order{UserID: in.UserID, OrderID: in.OrderID, Shipping: in.Shipping, Segments: in.Segments, Currency: problems.currency(in.Currency)}
	problems.ID("userId", in.UserID)
	problems.ClientIP(in.ClientIP)
	problems.segmentsOfUser(in.Segments)

	problems.Require(in.Amount != nil, "amount", "is required")
	setIfSent(&order.Amount, in.Amount)
	problems.money("amount", order.Amount)
	problems.money("shipping", order.Shipping)
	problems.Require(order.Shipping == 0 || order.Shipping <= MaxAmount-order.Amount, "shipping", "and amount together must be at most 9007199254740991")
	order.Lines = problems.lines(in.Lines, order.Amount)

	if in.HoldSeconds != nil {
		order.HoldSeconds = *in.HoldSeconds
		problems.HoldSeconds(order.HoldSeconds)
	}
	return order
}

func (in OrderInput) withCodes(problems Problems) (Order, error) {
	order := in.check(&problems)
	if len(in.Codes) == 0 || len(in.Codes) > MaxCodesPerOrder {
		problems.Add("codes", "must have 1 to 10 codes")
		return Order{}, problems.Err()
	}
	for i, raw := range in.Codes {
		if code := problems.Code(fmt.Sprintf("codes[%d]", i), raw); !slices.Contains(order.Codes, code) {
			order.Codes = append(order.Codes, code)
		}
	}
	return order, problems.Err()
}

// MapCodes returns the order with each code replaced by match(code), without duplicates.
func (o Order) MapCodes(match func(code string) string) Order {
	codes := make([]string, 0, len(o.Codes))
	for _, sent := range o.Codes {
		if code := match(sent); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	o.Codes = codes
	return o
}

// Equal reports whether two orders ask for the same thing.
func (o Order) Equal(other Order) bool {
	return slices.Equal(o.Codes, other.Codes) && o.UserID == other.UserID && o.OrderID == other.OrderID &&
		o.Amount == other.Amount && o.Currency == other.Currency && o.HoldSeconds == other.HoldSeconds &&
		o.Shipping == other.Shipping && slices.EqualFunc(o.Lines, other.Lines, Line.equal)
}

// CheckNewIDs applies NewID to the ids of a new order. It skips the user id if that user owns one of the
// coupons, because an owner must be able to order under the id that is stored.
func (s *CheckoutSnapshot) CheckNewIDs(order Order) error {
	var problems Problems
	if !slices.ContainsFunc(order.Codes, func(code string) bool {
		found := s.Coupons[code]
		return found != nil && found.Owned && found.UserID == order.UserID
	}) {
		problems.NewID("userId", order.UserID)
	}
	problems.NewID("orderId", order.OrderID)
	return problems.Err()
}
