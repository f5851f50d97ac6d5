package coupon

import (
	"cmp"
	"math/bits"
	"slices"
)

// proportion returns amount × part ÷ whole, rounded down, and the remainder. The product may need 128 bits.
func proportion(amount, part, whole int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(amount), uint64(part))
	q, r := bits.Div64(high, low, uint64(whole))
	return int64(q), int64(r)
}

// shareOut splits an amount in proportion to weights that add up to at least as much, so that no share exceeds its
// weight. The units that rounding down leaves go to the largest remainders, the earlier first.
func shareOut(amount int64, weights []int64) []int64 {
	shares := make([]int64, len(weights))
	if amount == 0 {
		return shares
	}
	type remainder struct {
		size  int64
		index int
	}
	whole, left, remainders := sum(weights), amount, make([]remainder, 0, len(weights))
	for i, weight := range weights {
		share, rest := proportion(amount, weight, whole)
		if shares[i], left = share, left-share; rest > 0 {
			remainders = append(remainders, remainder{rest, i})
		}
	}
	slices.SortFunc(remainders, func(a, b remainder) int { return cmp.Or(cmp.Compare(b.size, a.size), a.index-b.index) })
	for _, largest := range remainders[:left] {
		shares[largest.index]++
	}
	return shares
}

func sum(amounts []int64) (total int64) {
	for _, amount := range amounts {
		total += amount
	}
	return total
}
