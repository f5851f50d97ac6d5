package db

import (
	"context"
	"maps"
	"slices"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
	"github.com/dibs/dibs/internal/paging"
)

// RecordRewardCalls adds attempts to the log, in the order given.
func (s *Store) RecordRewardCalls(ctx context.Context, attempts []coupon.LoggedCall) error {
	// One statement can change each row only once.
	merged := make(map[string]coupon.LoggedCall, len(attempts))
	for _, attempt := range attempts {
		attempt.Attempts = merged[attempt.ID].Attempts + 1
		merged[attempt.ID] = attempt
	}
	var params query.RewardCallsRecordParams
	for _, id := range slices.Sorted(maps.Keys(merged)) {
		call := merged[id]
		params.IDs, params.EndpointIDs = append(params.IDs, id), append(params.EndpointIDs, call.EndpointID)
		params.RedemptionIDs, params.Types = append(params.RedemptionIDs, call.RedemptionID), append(params.Types, call.Type)
		params.Attempts = append(params.Attempts, call.Attempts)
		params.Statuses, params.Errors = append(params.Statuses, call.Last.HTTPStatus), append(params.Errors, call.Last.Error)
	}
	return s.q.RewardCallsRecord(ctx, params)
}

// RewardCalls lists an endpoint's reward calls, newest first.
func (s *Store) RewardCalls(ctx context.Context, endpointID int64, request paging.Request) (none paging.Page[coupon.LoggedCall], err error) {
	rows, err := s.q.RewardCallList(ctx, query.RewardCallListParams{EndpointID: endpointID, Before: before(request), Size: request.Size + 1})
	if err != nil {
		return none, err
	}
	redemptions, err := s.RedemptionsByID(ctx, column(rows, func(row query.RewardCall) string { return row.RedemptionID }))
	byID := make(map[string]*coupon.Redemption, len(redemptions))
	for _, redemption := range redemptions {
		byID[redemption.ID] = redemption
	}
	return pageByNumber(rows, request, func(row query.RewardCall) int64 { return row.Seq }, func(row query.RewardCall) coupon.LoggedCall {
		call := coupon.LoggedCall{
			ID: row.ID, Type: row.Type, EndpointID: row.EndpointID, RedemptionID: row.RedemptionID,
			Attempts: row.Attempts, LastAttemptAt: row.LastAttemptAt, Last: coupon.CallResult{HTTPStatus: row.LastStatus, Error: row.LastError},
		}
		call.Status = call.StatusIn(byID[row.RedemptionID])
		return call
	}), err
}

// PruneRewardCalls deletes the calls whose last attempt was more than so many days ago.
func (s *Store) PruneRewardCalls(ctx context.Context, days int32) (err error) {
	for after := ""; ; {
		if after, err = s.q.RewardCallsPrune(ctx, query.RewardCallsPruneParams{After: after, Size: pruneChunkSize, Days: days}); err != nil || after == "" {
			return err
		}
	}
}
