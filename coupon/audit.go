package coupon

import (
	"context"
	"maps"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// System is the role in the audit log of a change that no request made, such as a job cancelled in the Temporal UI.
const System Role = "system"

// Actor is the caller and the request that the audit log records for a change.
type Actor struct {
	Caller
	RequestID string
	// Console is true for a request of the console, and false for one of the API.
	Console bool
	// Person names someone who has signed in through the company's login.
	Person string
}

// SystemActor is the actor of a change that no request asked for.
var SystemActor = Actor{Caller: Caller{Role: System}}

type actorKey struct{}

// WithActor returns a context whose changes the audit log attributes to the actor.
func WithActor(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf returns the context's actor, or the system.
func ActorOf(ctx context.Context) Actor {
	if actor, ok := ctx.Value(actorKey{}).(Actor); ok {
		return actor
	}
	return SystemActor
}

// AuditAction has the form resource.verb. Its value is stored.
type AuditAction string

// What the audit log records.
const (
	CampaignCreate    AuditAction = "campaign.create"
	CampaignUpdate    AuditAction = "campaign.update"
	RoundAnnounce     AuditAction = "round.announce"
	PoolRelease       AuditAction = "pool.release"
	WinnersExport     AuditAction = "winners.export"
	CouponsExport     AuditAction = "coupons.export"
	CouponIssue       AuditAction = "coupon.issue"
	CouponAssign      AuditAction = "coupon.assign"
	CouponRevoke      AuditAction = "coupon.revoke"
	JobCreate         AuditAction = "job.create"
	JobCancel         AuditAction = "job.cancel"
	JobRevoke         AuditAction = "job.revoke"
	RedemptionCancel  AuditAction = "redemption.cancel"
	RedemptionForce   AuditAction = "redemption.force_cancel"
	RedemptionConfirm AuditAction = "redemption.confirm"
	RedemptionExtend  AuditAction = "redemption.extend"
	RedemptionReturn  AuditAction = "redemption.return"
	KeyCreate         AuditAction = "key.create"
	KeyRevoke         AuditAction = "key.revoke"
	EndpointCreate    AuditAction = "endpoint.create"
	EndpointUpdate    AuditAction = "endpoint.update"
	EndpointDelete    AuditAction = "endpoint.delete"
	EndpointReplay    AuditAction = "endpoint.replay"
	EndpointRotate    AuditAction = "endpoint.rotate_secret"
	SupportLookUp     AuditAction = "support.look_up"
	UserErase         AuditAction = "user.erase"
	ScheduleTrigger   AuditAction = "schedule.trigger"
	RoundRebuilt      AuditAction = "round.rebuilt"
	StoreRolledBack   AuditAction = "store.rolled_back"
)

// AuditActions lists them all.
var AuditActions = []AuditAction{
	CampaignCreate, CampaignUpdate, RoundAnnounce, PoolRelease, WinnersExport, CouponsExport, CouponIssue, CouponAssign, CouponRevoke,
	JobCreate, JobCancel, JobRevoke, RedemptionCancel, RedemptionForce, RedemptionConfirm, RedemptionExtend, RedemptionReturn, KeyCreate, KeyRevoke,
	EndpointCreate, EndpointUpdate, EndpointDelete, EndpointReplay, EndpointRotate, SupportLookUp, UserErase,
	ScheduleTrigger, RoundRebuilt, StoreRolledBack,
}

// Resource returns the part before the dot, such as "campaign".
func (a AuditAction) Resource() string {
	resource, _, _ := strings.Cut(string(a), ".")
	return resource
}

// AuditRecord is one line of the audit log.
type AuditRecord struct {
	ID int64
	Change
	Actor Actor
	// KeyName is the name of the actor's API key, if the key is stored in Postgres.
	KeyName   string
	CreatedAt time.Time
}

// Fields are some of a resource's JSON values, under the names that the API gives them.
type Fields map[string]any

// Change is what an actor did to one resource. It holds no code, phone, entrant's name or secret.
type Change struct {
	Action     AuditAction
	ResourceID string
	// CampaignID is 0 for a resource that belongs to no one campaign.
	CampaignID int64
	// Before is nil for a creation or an export, and After is nil for a deletion. Otherwise both have the
	// fields that differ, and any that say what the resource is.
	Before, After Fields
}

// Empty reports whether the action left its resource as it was.
func (c Change) Empty() bool {
	return c.Action == "" || c.Before != nil && len(c.Before)+len(c.After) == 0
}

// newChange compares before it masks, so that a changed code or URL is logged even if its mask is the same.
func newChange(action AuditAction, resourceID string, campaignID int64, before, after Fields) Change {
	for name, value := range before {
		if reflect.DeepEqual(value, after[name]) {
			delete(before, name)
			delete(after, name)
		}
	}
	for _, fields := range []Fields{before, after} {
		if before == nil || after == nil {
			maps.DeleteFunc(fields, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })
		}
		if code, has := fields["code"].(string); has {
			fields["code"] = mask(code)
		}
		if address, has := fields["url"].(string); has {
			fields["url"] = originOf(address)
		}
	}
	return Change{Action: action, ResourceID: resourceID, CampaignID: campaignID, Before: before, After: after}
}

// naming adds, on both sides, fields that have not changed and say what the resource is.
func (c Change) naming(fields Fields) Change {
	if c.Empty() {
		return c
	}
	for name, value := range fields {
		for _, side := range []Fields{c.Before, c.After} {
			if _, has := side[name]; side != nil && !has && !reflect.ValueOf(value).IsZero() {
				side[name] = value
			}
		}
	}
	return c
}

// originOf leaves out the parts of a URL that may hold a token.
func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

func timeField(instant time.Time) string {
	if instant.IsZero() {
		return ""
	}
	return instant.UTC().Format(time.RFC3339Nano)
}

// CampaignChange describes an edit or, with a nil before, a new campaign.
func CampaignChange(id int64, before, after *Campaign) Change {
	if before == nil {
		return newChange(CampaignCreate, decimal(id), id, nil, after.fields())
	}
	return newChange(CampaignUpdate, decimal(id), id, before.fields(), after.fields())
}

func (c *Campaign) fields() Fields {
	fields := Fields{
		"kind": c.Kind, "name": c.Name, "description": c.Description, "prefix": c.Prefix, "code": c.Code,
		"reward": c.Reward, "currency": c.Currency, "minOrderAmount": c.MinOrderAmount, "stackable": c.Stackable,
		"fulfilmentEndpointId": c.EndpointID, "perUserLimit": c.PerUserLimit, "uniquePhone": c.UniquePhone, "phoneRegion": c.PhoneRegion,
		"validFrom": timeField(c.ValidFrom), "validUntil": timeField(c.ValidUntil), "validDays": c.ValidDays, "timeZone": c.Timetable.TimeZone,
		"opensAt": timeField(c.Timetable.OpensAt), "closesAt": timeField(c.Timetable.ClosesAt), "announceAt": timeField(c.Timetable.AnnounceAt),
		"repeatDailyUntil": c.Timetable.RepeatUntil, "status": c.Status, "claimsPaused": c.ClaimsPaused,
		"appliesTo": c.AppliesTo, "budget": c.Budget, "segments": c.Segments, "drawSeconds": c.DrawSeconds, "waitlist": c.Waitlist,
		"tiers": c.Tiers, "repeatOn": c.Timetable.RepeatOn.Names(), "repeatAt": c.Timetable.RepeatAt.List(),
	}
	if c.Timetable.Repeats() {
		fields["roundLimit"] = c.Limit
	} else {
		fields["totalLimit"] = c.Limit
	}
	return fields
}

// Announcement describes a round that an operator has closed or announced early.
func Announcement(campaignID int64, before, after Round) Change {
	fields := func(r Round) Fields {
		return Fields{"closesAt": timeField(r.ClosesAt), "announceAt": timeField(r.AnnounceAt)}
	}
	return newChange(RoundAnnounce, decimal(int64(after.Number)), campaignID, fields(before), fields(after))
}

// CouponChange describes a change of a coupon, which it identifies by its masked code. before is nil for a new one.
func CouponChange(action AuditAction, before, after *Coupon) Change {
	fields := func(c *Coupon) Fields {
		if c == nil {
			return nil
		}
		return Fields{"status": c.Stored.String(), "userId": c.UserID}
	}
	return newChange(action, mask(after.Code), after.Campaign.ID, fields(before), fields(after)).naming(Fields{"userId": after.UserID})
}

// JobChange describes a job's cancel or revoke or, with a nil before, a new job.
func JobChange(action AuditAction, before, after *Job) Change {
	fields := func(j *Job) Fields {
		if j == nil {
			return nil
		}
		return Fields{"kind": j.Kind, "status": j.Status, "total": j.Total, "dryRun": j.Report.DryRun, "revoking": j.Revoking}
	}
	return newChange(action, decimal(after.ID), after.CampaignID, fields(before), fields(after)).
		naming(Fields{"kind": after.Kind, "total": after.Total, "fileName": after.FileName})
}

// Change describes a cancel. It leaves out the reason, which is free text about a customer.
func (request Cancellation) Change(before, after *Redemption) Change {
	action := RedemptionCancel
	if request.Force {
		action = RedemptionForce
	}
	return statusChange(action, before, after)
}

// ConfirmChange describes a hold that a person has confirmed.
func ConfirmChange(before, after *Redemption) Change {
	return statusChange(RedemptionConfirm, before, after)
}

func statusChange(action AuditAction, before, after *Redemption) Change {
	return newChange(action, after.ID, 0, Fields{"status": before.Status}, Fields{"status": after.Status}).naming(Fields{"orderId": after.Order.OrderID})
}

// ExtendChange describes a new end of a hold.
func ExtendChange(before, after *Redemption) Change {
	return newChange(RedemptionExtend, after.ID, 0, Fields{"holdExpiresAt": timeField(before.HoldExpiresAt)}, Fields{"holdExpiresAt": timeField(after.HoldExpiresAt)})
}

// Change describes a return.
func (request ReturnRequest) Change(_, after *Redemption) Change {
	accepted, _ := after.Returns.Find(request.ID)
	return newChange(RedemptionReturn, after.ID, 0, nil, Fields{"returnId": request.ID, "refund": accepted.Refund, "discountReturned": accepted.DiscountReturned()})
}

// KeyCreation describes a new API key.
func KeyCreation(key Key) Change {
	return newChange(KeyCreate, decimal(key.ID), 0, nil, Fields{"name": key.Name, "role": key.Role})
}

// KeyRevocation describes the revoke of an API key.
func KeyRevocation(key Key) Change {
	return newChange(KeyRevoke, decimal(key.ID), 0, Fields{"name": key.Name, "role": key.Role}, nil)
}

// EndpointChange describes a new endpoint if before is nil, and a deleted one if after is.
func EndpointChange(id int64, before, after *Endpoint) Change {
	fields := func(e *Endpoint) Fields {
		if e == nil {
			return nil
		}
		return Fields{"url": e.URL, "events": e.Events}
	}
	action := EndpointUpdate
	if before == nil {
		action = EndpointCreate
	} else if after == nil {
		action = EndpointDelete
	}
	return newChange(action, decimal(id), 0, fields(before), fields(after))
}

// SecretRotation describes an endpoint's new secret.
func SecretRotation(e Endpoint) Change {
	return newChange(EndpointRotate, decimal(e.ID), 0, nil, Fields{"url": e.URL})
}

// Export is a download of a campaign's winners or coupons.
type Export struct {
	// Action is WinnersExport or CouponsExport.
	Action     AuditAction
	CampaignID int64
	Format     string
	// Round, Status and JobID filter the list if they are set.
	Round  int32
	Status string
	JobID  int64
}

// Change describes the export.
func (e Export) Change() Change {
	return newChange(e.Action, decimal(e.CampaignID), e.CampaignID, nil, Fields{"format": e.Format, "round": e.Round, "status": e.Status, "jobId": e.JobID})
}
