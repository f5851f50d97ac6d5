package db

import (
	"context"
	"maps"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

// foldChunkSize is small, because the coupons of a chunk cannot be redeemed while it is written.
const foldChunkSize = 2_000

// otherSpellings looks up by their folded form the codes that had no exact match. It returns the stored code for
// each folded one, and those coupons.
func (s *Store) otherSpellings(ctx context.Context, codes []string, exact []query.CouponsGetRow) (map[string]string, []query.CouponsGetRow, error) {
	missing := make(map[string]string, len(codes))
	for _, code := range codes {
		missing[code] = coupon.FoldCode(code)
	}
	for _, row := range exact {
		delete(missing, row.CouponView.Code)
	}
	if len(missing) == 0 {
		return nil, nil, nil
	}
	found, err := s.q.CodesFoldingTo(ctx, slices.Collect(maps.Values(missing)))
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	stored := make(map[string]string, len(found))
	for _, code := range slices.Backward(found) {
		stored[coupon.FoldCode(code)] = code
	}
	rows, err := s.q.CouponsGet(ctx, slices.Collect(maps.Values(stored)))
	return stored, rows, err
}

// foldsOf returns the folded form of each code that does not fold to itself.
func foldsOf(codes []string) map[string]string {
	changed := map[string]string{}
	for _, code := range codes {
		if folded := coupon.FoldCode(code); folded != code {
			changed[code] = folded
		}
	}
	return changed
}

// foldStoredCodes is a migration. It is written in Go because Postgres cannot fold as FoldCode does.
func (s *Store) foldStoredCodes(ctx context.Context) error {
	for after := ""; ; {
		codes, err := s.q.CodesNonASCII(ctx, query.CodesNonASCIIParams{After: after, Size: foldChunkSize})
		if err != nil || len(codes) == 0 {
			return err
		}
		changed := foldsOf(codes)
		if err := s.q.CodesSetFolded(ctx, query.CodesSetFoldedParams{Codes: slices.Collect(maps.Keys(changed)), Folds: jsonOf(changed)}); err != nil {
			return err
		}
		after = codes[len(codes)-1]
	}
}
