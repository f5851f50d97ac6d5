package coupon

import (
	"errors"
	"time"
)

// Reason is the stable code of an error. Clients switch on it, so one is never renamed.
type Reason string

// Reasons that any request can get.
const (
	InvalidRequest      Reason = "invalid_request"
	Unauthorized        Reason = "unauthorized"
	Forbidden           Reason = "forbidden"
	NotFound            Reason = "not_found"
	MethodNotAllowed    Reason = "method_not_allowed"
	RequestTimeout      Reason = "request_timeout"
	TooLarge            Reason = "too_large"
	UnsupportedEncoding Reason = "unsupported_encoding"
	IdempotencyMismatch Reason = "idempotency_mismatch"
	RateLimited         Reason = "rate_limited"
	Unavailable         Reason = "unavailable"
	OutcomeUnknown      Reason = "outcome_unknown"
	Internal            Reason = "internal"
)

// Reasons to refuse a change of a campaign or an endpoint.
const (
	PrefixTaken     Reason = "prefix_taken"
	CodeTaken       Reason = "code_taken"
	FieldFrozen     Reason = "field_frozen"
	LimitBelowTaken Reason = "limit_below_taken"
	VersionMismatch Reason = "version_mismatch"
	EndpointInUse   Reason = "endpoint_in_use"
)

// LimitExceeded refuses more codes than a campaign has room for.
const LimitExceeded Reason = "limit_exceeded"

// PoolHeld refuses what needs a partner's code while the pool waits for an operator.
const PoolHeld Reason = "pool_held"

// Reasons to refuse a claim.
const (
	NotOpen        Reason = "not_open"
	Closed         Reason = "closed"
	CampaignPaused Reason = "campaign_paused"
	CampaignEnded  Reason = "campaign_ended"
	PhoneTaken     Reason = "phone_taken"
	WrongKind      Reason = "wrong_kind"
	SoldOut        Reason = "sold_out"
	NotEligible    Reason = "not_eligible"
)

// Reasons to refuse a redemption, or its confirm, cancel or return.
const (
	TooManyAttempts      Reason = "too_many_attempts"
	CouponBusy           Reason = "coupon_busy"
	CouponNotFound       Reason = "coupon_not_found"
	CouponNotYours       Reason = "coupon_not_yours"
	CouponUsed           Reason = "coupon_used"
	CouponRevoked        Reason = "coupon_revoked"
	CouponExpired        Reason = "coupon_expired"
	CouponNotYetValid    Reason = "coupon_not_yet_valid"
	UserLimitReached     Reason = "user_limit_reached"
	MinOrderNotMet       Reason = "min_order_not_met"
	CurrencyMismatch     Reason = "currency_mismatch"
	NotStackable         Reason = "not_stackable"
	NoMatchingLines      Reason = "no_matching_lines"
	BudgetExhausted      Reason = "budget_exhausted"
	NothingToDiscount    Reason = "nothing_to_discount"
	FulfilmentFailed     Reason = "fulfilment_failed"
	OrderAlreadyRedeemed Reason = "order_already_redeemed"
	RedemptionPending    Reason = "redemption_pending"
	RedemptionCompleted  Reason = "redemption_completed"
	RedemptionCancelled  Reason = "redemption_cancelled"
	RedemptionTimedOut   Reason = "redemption_timed_out"
	ReturnExceedsOrder   Reason = "return_exceeds_order"
)

// OtherCodeRefused is recorded in the history for a code whose order was refused because of another code.
const OtherCodeRefused Reason = "other_code_refused"

// Error is a refusal that may be shown to the caller. Its text never contains a code, a name or a phone, so it
// is safe in logs and workflow histories too.
type Error struct {
	Reason     Reason
	Detail     string
	Fields     []FieldError
	RetryAfter time.Duration
	Cause      RefusalCause
	// Columns is set when a file is refused because of its columns.
	Columns []Column
	// Sheets is set when a workbook is refused because several sheets have rows.
	Sheets []string
}

// FieldError says what is wrong with one field of a request.
type FieldError struct {
	Field   string
	Message string
}

func (e *Error) Error() string { return string(e.Reason) + ": " + e.Detail }

// Refuse makes an error from its reason and a sentence for people.
func Refuse(reason Reason, detail string) *Error {
	return &Error{Reason: reason, Detail: detail}
}

// TryLater makes an error that tells the client to retry after the wait.
func TryLater(reason Reason, detail string, wait time.Duration) *Error {
	return &Error{Reason: reason, Detail: detail, RetryAfter: wait}
}

// Missing says that no such thing exists.
func Missing(thing string) *Error { return Refuse(NotFound, "There is no such "+thing+".") }

// Invalid refuses a request for one field.
func Invalid(field, message string) error {
	return Problems{{Field: field, Message: message}}.Err()
}

// ReasonOf returns the reason that err carries, or "" if it is no refusal.
func ReasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Reason
	}
	return ""
}

// ErrIdempotencyMismatch refuses a second, different request under one key.
var ErrIdempotencyMismatch = Refuse(IdempotencyMismatch, "This Idempotency-Key has been used for another request.")
