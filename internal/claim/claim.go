// Package claim runs the rounds of events and drops: it takes claims, turns winners into coupons,
// and tells results.
//
// Redis ranks the claims, and notes each winner in the round's journal. A winner leaves the journal
// once Postgres has committed the coupon, so whatever a crash leaves there can be issued later. An event
// that selects at its closing does the same with contenders, whom this package also calls winners until then.
// rebuild.go is for a Redis that has lost data, and lost_winners.go for a Postgres that has.
package claim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
	"github.com/dibs/dibs/internal/metrics"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/redisstore"
)

const (
	decideTimeout = 3 * time.Second
	// commitTimeout is how long a claim waits for Postgres. A drop's winner is then told PENDING, and an event's entrant ENTERED.
	commitTimeout = 2 * time.Second
)

// Status is the answer to a claim.
type Status string

// The answers to a claim.
const (
	Entered        Status = "ENTERED"
	AlreadyEntered Status = "ALREADY_ENTERED"
	Issued         Status = "ISSUED"
	AlreadyIssued  Status = "ALREADY_ISSUED"
	Pending        Status = "PENDING"
)

// Outcome is what came of a claim that was not refused. Only a drop's has a coupon.
type Outcome struct {
	Status Status
	Round  coupon.Round
	Coupon *coupon.Coupon
}

var refusals = map[coupon.Reason]error{
	coupon.NotOpen:          coupon.Refuse(coupon.NotOpen, "The round has not opened yet."),
	coupon.Closed:           coupon.Refuse(coupon.Closed, "The round has closed."),
	coupon.CampaignPaused:   coupon.Refuse(coupon.CampaignPaused, "The campaign is paused."),
	coupon.CampaignEnded:    coupon.Refuse(coupon.CampaignEnded, "The campaign has ended."),
	coupon.PhoneTaken:       coupon.Refuse(coupon.PhoneTaken, "Another user has entered this round with this phone number."),
	coupon.NotEligible:      coupon.Refuse(coupon.NotEligible, "The campaign is for other segments of users."),
	coupon.UserLimitReached: coupon.Refuse(coupon.UserLimitReached, "This user has won as often as one user may."),
	coupon.SoldOut:          coupon.Refuse(coupon.SoldOut, "Every coupon of this round has been taken."),
}

// LiveCounters counts claims for the console.
type LiveCounters interface{ Count(redisstore.LiveCounter) }

// Service takes claims. It batches them for one Redis script, and batches the winners for one commit.
type Service struct {
	env        usecase.Env
	rounds     *Rounds
	winners    *winnerCache
	live       LiveCounters
	admissions *batch.Group[admissionKey, redisstore.Claim, decision]
	commits    *batch.Group[commitKey, coupon.Winner, *coupon.Coupon]
	// journalCommits lets all who wait for a full event's journal share one pass over it.
	journalCommits singleflight.Group
}

// admissionKey is what the claims of one batch have in common.
type admissionKey struct {
	roundKey
	hasLot bool
}

type roundKey struct {
	round coupon.RoundID
	kind  coupon.Kind
}

// commitKey is what the winners of one commit have in common.
type commitKey struct {
	roundKey
	epoch int64
}

// decision is Redis's decision on a claim.
type decision struct {
	redisstore.Decision
	// awaitCommit is set for an event's claims that must wait before they are answered.
	awaitCommit func() error
}

// NewService returns a Service, which the caller must Close.
func NewService(rounds *Rounds, live LiveCounters) *Service {
	s := &Service{env: rounds.env, rounds: rounds, winners: rounds.winners, live: live}
	s.admissions = batch.New(batch.Limits{Name: "claim_admission", Size: redisstore.MaxClaimsPerCall, Waiting: 64}, s.decide)
	s.commits = batch.New(batch.Limits{Name: metrics.WinnerQueue, Size: 2000, Waiting: 32}, s.commit)
	return s
}

// Close commits the winners who are still queued.
func (s *Service) Close() {
	s.admissions.Drain()
	s.commits.Drain()
}

// Claim enters an event, or takes a coupon of a drop. The campaign may be a cached one.
func (s *Service) Claim(ctx context.Context, caller coupon.Caller, campaign *coupon.Campaign, claimant coupon.Claimant) (outcome Outcome, err error) {
	if claimant.UserID, err = caller.ActAs(claimant.UserID); err != nil {
		return Outcome{}, err
	}
	claimant.Segments = caller.SegmentsOf(claimant.Segments)
	defer func() { s.count(campaign.ID, outcome.Status, err) }()
	claimant, phone, err := campaign.CheckClaimant(claimant)
	if err != nil {
		return Outcome{}, err
	}
	now := s.env.Now()
	round, err := roundOfClaim(campaign, claimant, now)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err = s.claimIn(ctx, campaign, round, claimant, phone, now)
	if errors.Is(err, refusals[coupon.Closed]) && claimant.Round == nil && int(round.Number) < len(campaign.Rounds) {
		err = refusals[coupon.NotOpen]
	}
	return outcome, err
}

// roundOfClaim returns the round that a claim names, or else the one that it must be meant for.
func roundOfClaim(campaign *coupon.Campaign, claimant coupon.Claimant, now time.Time) (coupon.Round, error) {
	number, err := coupon.ParseRoundNumber(claimant.Round)
	switch {
	case err != nil || number == 0:
		return campaign.ClaimRound(now), err
	case number > campaign.CurrentRound(now).Number && int(number) <= len(campaign.Rounds):
		return coupon.Round{}, refusals[coupon.NotOpen]
	default:
		return campaign.Round(number)
	}
}

func (s *Service) claimIn(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, claimant coupon.Claimant, phone string, now time.Time) (Outcome, error) {
	id, refusal := campaign.RoundID(round), s.refusalOfUser(campaign, round, claimant, now)
	if campaign.Kind.AnswersAtOnce() && campaign.PublicState(round, now) == coupon.StateOpen {
		if full := s.winners.ofFullDrop(id, round); full != nil && full.codes[claimant.UserID] == "" {
			return Outcome{}, refusals[cmp.Or(refusal, coupon.SoldOut)]
		}
	}

	decided, err := decision{}, errArchived
	if !round.Archived {
		decided, err = s.admissions.Do(ctx, admissionKey{roundKey{id, campaign.Kind}, campaign.HasLot()}, redisstore.Claim{Claimant: claimant, ComparablePhone: phone, Refusal: refusal})
	}
	switch {
	case errors.Is(err, errArchived):
		return s.claimArchived(ctx, campaign, round, claimant.UserID)
	case err != nil:
		return Outcome{}, err
	case decided.Refusal != "":
		return Outcome{}, s.refuse(campaign, round, decided.Refusal)
	case campaign.Kind.AnnouncesLater():
		return enterEvent(round, decided)
	default:
		return s.takeFromDrop(ctx, campaign, round, claimant.UserID, decided.Decision)
	}
}

// refusalOfUser returns why a user may not take a new place, or "". Redis still answers a repeat as a repeat.
func (s *Service) refusalOfUser(campaign *coupon.Campaign, round coupon.Round, claimant coupon.Claimant, now time.Time) coupon.Reason {
	switch {
	case !campaign.Admits(claimant.Segments):
		return coupon.NotEligible
	case campaign.CapsWins() && round.Number > 1 && s.winners.knownAtCap(campaign, round, claimant.UserID, now):
		return coupon.UserLimitReached
	default:
		return ""
	}
}

func (s *Service) count(campaignID int64, status Status, err error) {
	counter, label := redisstore.LiveCounter{CampaignID: campaignID, Step: redisstore.ClaimStep}, string(status)
	if err != nil {
		counter.Refusal = usecase.Explain(err).Reason
		label = string(counter.Refusal)
	} else if status == AlreadyEntered || status == AlreadyIssued {
		counter.Refusal = redisstore.Repeated
	}
	s.live.Count(counter)
	metrics.Claims.Count(label)
}

func (s *Service) refuse(campaign *coupon.Campaign, round coupon.Round, reason coupon.Reason) error {
	if reason == coupon.SoldOut {
		s.winners.loadFullDrop(campaign.RoundID(round), round)
	}
	return refusals[reason]
}

// takeFromDrop tells a winner nothing that Postgres has not committed. On any failure they keep their place.
func (s *Service) takeFromDrop(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, userID string, decision redisstore.Decision) (Outcome, error) {
	// This is well within the request's time, and tying it to the request's context would cost each win a few percent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	var won *coupon.Coupon
	var err error
	if decision.Journaled != nil {
		won, err = s.commits.Do(ctx, commitKey{roundKey{campaign.RoundID(round), campaign.Kind}, decision.Epoch}, *decision.Journaled)
	} else {
		won, err = s.winners.lookups.Do(ctx, campaign.RoundID(round), userID)
	}
	switch {
	case err != nil:
		return Outcome{Status: Pending, Round: round}, nil //nolint:nilerr // the journal keeps the place
	case won == nil && decision.Journaled == nil && !s.storedAsFinal(ctx, campaign.RoundID(round)):
		// Redis has seen the coupon committed, so Postgres has lost it.
		s.rounds.catchUpSoon(campaign.ID)
		return Outcome{Status: Pending, Round: round}, nil
	case won == nil:
		return Outcome{}, s.explainRefusal(ctx, campaign, round, userID)
	}
	if err := won.CheckNotRevoked(); err != nil {
		return Outcome{}, err
	}
	won.Campaign = campaign
	if decision.Repeat {
		return Outcome{Status: AlreadyIssued, Round: round, Coupon: won}, nil
	}
	return Outcome{Status: Issued, Round: round, Coupon: won}, nil
}

// explainRefusal says why Postgres has refused a place that Redis gave in a drop.
func (s *Service) explainRefusal(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, userID string) error {
	// After a failover, the caches may still have a campaign that Postgres has lost.
	if _, err := s.env.DB.Counters(ctx, campaign.ID); err != nil {
		return err
	}
	if campaign.CapsWins() {
		if atCap, err := s.env.DB.AtCap(ctx, campaign, userID); err != nil || atCap {
			return cmp.Or(err, refusals[coupon.UserLimitReached])
		}
	}
	if campaign.HasPool() {
		s.rounds.catchUpSoon(campaign.ID) // Redis has the stock from before the last round took its codes
	}
	return s.refuse(campaign, round, coupon.SoldOut)
}

// storedAsFinal asks Postgres, since a cached round may be final by a commit that was lost together with its winners.
func (s *Service) storedAsFinal(ctx context.Context, id coupon.RoundID) bool {
	stored, err := s.env.DB.Round(ctx, id)
	return err == nil && stored.Final()
}

// claimArchived answers for a round that Redis no longer has. A drop's winner still gets the coupon.
func (s *Service) claimArchived(ctx context.Context, campaign *coupon.Campaign, round coupon.Round, userID string) (Outcome, error) {
	if campaign.Kind.AnswersAtOnce() {
		code, err := s.winners.codeOf(ctx, campaign.RoundID(round), round, userID)
		if err != nil {
			return Outcome{}, err
		}
		if code != "" {
			return s.takeFromDrop(ctx, campaign, round, userID, redisstore.Decision{Repeat: true})
		}
	}
	return Outcome{}, s.refuse(campaign, round, cmp.Or(campaign.ClaimsBlocked(), coupon.Closed))
}

func (s *Service) decide(key admissionKey, claims []redisstore.Claim) ([]decision, error) {
	ctx, cancel := context.WithTimeout(context.Background(), decideTimeout)
	defer cancel()
	seed, err := s.seedOf(ctx, key)
	if err != nil {
		return nil, err
	}
	byRedis, err := withRebuild(ctx, s.rounds, key.round, func() ([]redisstore.Decision, error) { return s.env.Redis.Claim(ctx, key.round, seed, claims) })
	if err != nil {
		return nil, err
	}
	var awaitCommit func() error
	if key.kind.AnnouncesLater() {
		awaitCommit = s.commitEventWinners(commitKey{key.roundKey, byRedis[0].Epoch}, byRedis)
	}
	decisions := make([]decision, len(byRedis))
	for i, decided := range byRedis {
		decisions[i] = decision{decided, awaitCommit}
	}
	return decisions, nil
}

func (s *Service) seedOf(ctx context.Context, key admissionKey) (*coupon.Seed, error) {
	if !key.hasLot {
		return nil, nil
	}
	campaign, err := s.rounds.campaigns.Get(key.round.Campaign)
	if err != nil {
		return nil, err
	}
	seed, err := s.env.DB.Seed(ctx, campaign, key.round.Number)
	return &seed, err
}

func (s *Service) commit(key commitKey, winners []coupon.Winner) ([]*coupon.Coupon, error) {
	ctx, cancel := context.WithTimeout(context.Background(), usecase.StoreTimeout)
	defer cancel()
	campaign, _ := s.rounds.campaigns.Get(key.round.Campaign) // without it, the store reads its own
	coupons, err := s.rounds.issue(ctx, db.Places{Round: key.round, Epoch: key.epoch, Winners: winners, Campaign: campaign})
	if err != nil {
		background.Warn("issue the coupons of winners, who stay in the journal", err)
		return nil, err
	}
	inOrder := couponsInOrder(coupons, winners, func(winner coupon.Winner) string { return winner.UserID })
	clearJournal := func(ctx context.Context) error {
		return s.rounds.clearJournal(ctx, key.round, key.kind, winners, coupons)
	}
	// If Postgres lost a winner who is still in the journal, they would get a coupon again and nobody would notice.
	// That is fine unless they have been shown a partner's code, which must then hold the pool.
	if slices.ContainsFunc(inOrder, func(won *coupon.Coupon) bool { return won != nil && won.PartnerCode != "" }) {
		return inOrder, clearJournal(ctx)
	}
	// Nobody waits for this, since a winner who stays in the journal only causes the same commit again.
	s.env.Tasks.Once("clear the journal", clearJournal)
	return inOrder, nil
}
