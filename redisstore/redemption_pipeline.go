package redisstore

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/batch"
)

// pipeline sends the scripts of many leases and guesses over one connection. They then share one fsync, and a surge
// of redemptions leaves the other connections free for claims.
type pipeline struct {
	redis redis.UniversalClient
	calls *batch.Group[struct{}, scriptCall, *redis.Cmd]
}

type scriptCall struct {
	// caller is nil if nobody waits for the answer.
	caller     context.Context
	script     *redis.Script
	keys, args []string
}

func newPipeline(client redis.UniversalClient) *pipeline {
	p := &pipeline{redis: client}
	p.calls = batch.New(batch.Limits{Name: "lease", Size: 500, Waiting: 64}, p.send)
	return p
}

func (p *pipeline) run(ctx context.Context, script *redis.Script, keys []string, args ...string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseCallTimeout)
	defer cancel()
	reply, err := p.calls.Do(ctx, struct{}{}, scriptCall{ctx, script, keys, args})
	if err != nil {
		return 0, unavailable(err)
	}
	answer, err := reply.Int64()
	return answer, unavailable(err)
}

// queue is run without the wait, for a call that only ends early what would soon expire.
func (p *pipeline) queue(script *redis.Script, keys []string, args ...string) {
	_, _ = p.calls.Add(struct{}{}, scriptCall{nil, script, keys, args}) // a full queue is counted in the metrics
}

func (p *pipeline) send(_ struct{}, calls []scriptCall) ([]*redis.Cmd, error) {
	ctx, cancel := context.WithTimeout(context.Background(), leaseCallTimeout)
	defer cancel()
	pipe, replies := p.redis.Pipeline(), make([]*redis.Cmd, len(calls))
	for i, call := range calls {
		if call.abandoned() {
			replies[i] = redis.NewCmdResult(nil, call.caller.Err())
		} else {
			replies[i] = call.script.EvalSha(ctx, pipe, call.keys, call.args)
		}
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, call := range calls {
		if redis.HasErrorPrefix(replies[i].Err(), "NOSCRIPT") && !call.abandoned() {
			replies[i] = call.script.Eval(ctx, pipe, call.keys, call.args)
		}
	}
	_, _ = pipe.Exec(ctx) // an empty pipeline sends nothing
	for i, call := range calls {
		if call.caller == nil {
			background.Warn("release a lease or end a guess, which will expire", replies[i].Err())
		}
	}
	return replies, nil
}

// abandoned is true for taking a lease whose caller has given up, since nobody would release it. A release is
// always sent.
func (c scriptCall) abandoned() bool { return c.script == takeLeaseScript && c.caller.Err() != nil }
