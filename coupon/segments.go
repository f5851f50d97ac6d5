package coupon

import (
	"slices"
	"strings"
)

const maxSegments = 1000

// Segments are the shop's own names for groups of users. Case, and spaces around a name, do not matter.
// The JSON form is stored.
type Segments []string

// Admits reports whether a user in these segments may claim or redeem the campaign's coupons.
func (c *Campaign) Admits(ofUser Segments) bool {
	if len(c.Segments) == 0 {
		return true
	}
	keys := make(map[string]bool, len(ofUser))
	for _, name := range ofUser {
		keys[matchKey(name)] = true
	}
	return slices.ContainsFunc(c.Segments, func(name string) bool { return keys[matchKey(name)] })
}

// SegmentsOf returns the segments of a request's user. Only a key is trusted to name them in the request.
func (c Caller) SegmentsOf(sent Segments) Segments {
	if c.Role == Admin || c.Role == Service {
		return sent
	}
	return c.Segments
}

// segmentsOfUser checks the segments that a request names.
func (p *Problems) segmentsOfUser(sent Segments) {
	p.Require(len(sent) <= maxSegments, "segments", "must have at most 1,000 names")
	for _, name := range sent {
		p.OptionalID("segments", name)
	}
}

// segments returns a campaign's segments without padding or repeats.
func (p *Problems) segments(sent Segments) (clean Segments) {
	p.segmentsOfUser(sent)
	seen := make(map[string]bool, len(sent))
	for _, name := range sent {
		name = strings.TrimFunc(name, invisible)
		p.Require(name != "", "segments", "must not have an empty name")
		if key := matchKey(name); !seen[key] {
			clean, seen[key] = append(clean, name), true
		}
	}
	return clean
}
