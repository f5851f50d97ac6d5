package coupon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Limits on a cart, and on the lists of a campaign's AppliesTo.
const (
	MaxLines          = 500
	maxCategories     = 50
	maxAppliesToNames = 1000
)

// Line is one product in an order. Its JSON form is stored.
type Line struct {
	ID         string   `json:"id"`
	SKU        string   `json:"sku,omitempty"`
	Categories []string `json:"categories,omitempty"`
	Quantity   int64    `json:"quantity"`
	// Amount is for the whole quantity.
	Amount int64 `json:"amount"`
}

// Lines are an order's cart.
type Lines []Line

func (l Line) equal(other Line) bool {
	return l.ID == other.ID && l.SKU == other.SKU && slices.Equal(l.Categories, other.Categories) && l.Quantity == other.Quantity && l.Amount == other.Amount
}

// LineInput is a line as it was sent. A nil field was not sent.
type LineInput struct {
	ID, SKU          string
	Categories       []string
	Quantity, Amount *int64
}

// maxProblemsListed keeps the refusal of a cart with the same mistake in every line short.
const maxProblemsListed = 20

// lines checks a cart against the order's amount.
func (p *Problems) lines(sent []LineInput, amount int64) (lines Lines) {
	if len(sent) > MaxLines {
		p.Add("lines", "must have at most 500 lines")
		return nil
	}
	known, firstWithID := len(*p), make(map[string]int, len(sent))
	var sum int64
	for i, in := range sent {
		line, problems := in.check()
		if first, repeated := firstWithID[line.ID]; repeated {
			problems.Add("id", fmt.Sprintf("repeats the id of lines[%d]", first))
		} else {
			firstWithID[line.ID] = i
		}
		p.addToItem("lines", i, problems)
		lines, sum = append(lines, line), sum+line.Amount
	}
	if len(lines) > 0 && len(*p) == known && sum != amount {
		p.Add("lines", fmt.Sprintf("add up to %d, and amount is %d. A line's amount is for its whole quantity, and shipping is outside amount", sum, amount))
	}
	return lines
}

func (in LineInput) check() (line Line, problems Problems) {
	line = Line{ID: in.ID, SKU: in.SKU, Quantity: 1}
	problems.ID("id", in.ID)
	problems.OptionalID("sku", in.SKU)
	problems.Require(len(in.Categories) <= maxCategories, "categories", "must have at most 50 names")
	for _, category := range in.Categories {
		problems.OptionalID("categories", category)
		line.Categories = append(line.Categories, category)
	}
	setIfSent(&line.Quantity, in.Quantity)
	problems.quantity(line.Quantity)
	problems.Require(in.Amount != nil, "amount", "is required")
	setIfSent(&line.Amount, in.Amount)
	problems.money("amount", line.Amount)
	return line, problems
}

func (p *Problems) quantity(quantity int64) {
	p.Require(quantity >= 1 && quantity <= MaxAmount, "quantity", "must be 1 or more")
}

// addToItem records the problems of one item of a list, as in lines[2].id.
func (p *Problems) addToItem(list string, index int, problems Problems) {
	for _, problem := range problems {
		if len(*p) < maxProblemsListed {
			p.Add(fmt.Sprintf("%s[%d].%s", list, index, problem.Field), problem.Message)
		}
	}
}

// AppliesTo says which lines a campaign discounts. The zero value stands for all. Its JSON form is stored.
type AppliesTo struct {
	SKUs              []string `json:"skus,omitempty"`
	Categories        []string `json:"categories,omitempty"`
	ExcludeSKUs       []string `json:"excludeSkus,omitempty"`
	ExcludeCategories []string `json:"excludeCategories,omitempty"`
}

// IsZero reports whether the campaign applies to any order, with or without lines.
func (a AppliesTo) IsZero() bool {
	return len(a.SKUs)+len(a.Categories)+len(a.ExcludeSKUs)+len(a.ExcludeCategories) == 0
}

// Equal reports whether both have the same lists.
func (a AppliesTo) Equal(other AppliesTo) bool {
	return slices.Equal(a.SKUs, other.SKUs) && slices.Equal(a.Categories, other.Categories) &&
		slices.Equal(a.ExcludeSKUs, other.ExcludeSKUs) && slices.Equal(a.ExcludeCategories, other.ExcludeCategories)
}

// appliesTo returns the lists without padding or repeats.
func (p *Problems) appliesTo(sent AppliesTo) (clean AppliesTo) {
	var included map[string]bool
	list := func(field string, names []string, excludes bool) (kept []string) {
		field = "appliesTo." + field
		p.Require(len(names) <= maxAppliesToNames, field, "must have at most 1,000 names")
		seen := make(map[string]bool, len(names))
		for _, name := range names {
			name = strings.TrimFunc(name, invisible)
			key := matchKey(name)
			p.Require(name != "", field, "must not have an empty name")
			p.OptionalID(field, name)
			p.Require(!excludes || !included[key], field, "has a name that is also included, which would then have no effect")
			if !seen[key] {
				kept, seen[key] = append(kept, name), true
			}
		}
		included = seen
		return kept
	}
	clean.SKUs, clean.ExcludeSKUs = list("skus", sent.SKUs, false), list("excludeSkus", sent.ExcludeSKUs, true)
	clean.Categories, clean.ExcludeCategories = list("categories", sent.Categories, false), list("excludeCategories", sent.ExcludeCategories, true)
	return clean
}

// matchKey is the same for "Shoes" as an operator types it and "shoes " as a catalogue has it.
func matchKey(name string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimFunc(name, invisible)))
}

// LineMatch says whether a campaign discounts a line and, if not, why.
type LineMatch int8

// The ways in which a line can match.
const (
	NotNamed LineMatch = iota
	Included
	Excluded
)

// cart is an order whose lines can be looked up by SKU and category. It serves one goroutine.
type cart struct {
	Order
	bySKU, byCategory map[string][]int
	matched           map[*Campaign][]LineMatch
}

// match says of each line whether the campaign discounts it. It returns nil for a campaign without AppliesTo.
func (c *cart) match(campaign *Campaign) []LineMatch {
	to := campaign.AppliesTo
	if known, found := c.matched[campaign]; found || to.IsZero() {
		return known
	}
	if c.matched == nil {
		c.index()
	}
	unnamed := NotNamed
	if len(to.SKUs)+len(to.Categories) == 0 {
		unnamed = Included
	}
	matches := slices.Repeat([]LineMatch{unnamed}, len(c.Lines))
	mark := func(names []string, lines map[string][]int, as LineMatch) {
		for _, name := range names {
			for _, i := range lines[matchKey(name)] {
				matches[i] = as
			}
		}
	}
	mark(to.SKUs, c.bySKU, Included)
	mark(to.Categories, c.byCategory, Included)
	mark(to.ExcludeSKUs, c.bySKU, Excluded)
	mark(to.ExcludeCategories, c.byCategory, Excluded)
	c.matched[campaign] = matches
	return matches
}

func (c *cart) index() {
	c.bySKU, c.byCategory, c.matched = map[string][]int{}, map[string][]int{}, map[*Campaign][]LineMatch{}
	for i, line := range c.Lines {
		c.bySKU[matchKey(line.SKU)] = append(c.bySKU[matchKey(line.SKU)], i)
		for _, category := range line.Categories {
			c.byCategory[matchKey(category)] = append(c.byCategory[matchKey(category)], i)
		}
	}
}

// parts returns what there is to pay: for each line or, without lines, for the whole amount, and last for shipping.
func (o Order) parts() []int64 {
	parts := make([]int64, cmp.Or(len(o.Lines), 1)+1)
	parts[0], parts[len(parts)-1] = o.Amount, o.Shipping
	for i, line := range o.Lines {
		parts[i] = line.Amount
	}
	return parts
}
