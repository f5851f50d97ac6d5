package redisstore

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/dibs/dibs/coupon"
)

// keyspace names one installation's keys. The part in braces is the hash tag: a script's keys
// share one, so that they share a Cluster slot.
type keyspace struct {
	prefix string
	secret []byte
}

func (k keyspace) campaignPrefix(campaignID int64) string {
	return k.prefix + "{" + strconv.FormatInt(campaignID, 10) + "}:"
}

// campaign holds a campaign's cached document, and the fields of it that the scripts read.
func (k keyspace) campaign(id int64) string { return k.campaignPrefix(id) + "control" }

func (k keyspace) catalog() string { return k.prefix + "catalog" }

// heartbeat holds the highest count of beats, and the highest id of each kind, that Postgres is known to have reached.
func (k keyspace) heartbeat() string { return k.prefix + "heartbeat" }

// contended is the set of users who have been contenders in any round of a campaign with a win cap.
func (k keyspace) contended(campaignID int64) string {
	return k.campaignPrefix(campaignID) + "contended"
}

// roundKeys are the keys of one round.
type roundKeys struct {
	campaign, contended string
	// state has the last rank, the number of winning places given, the seal, the epoch and the rebuild's lock.
	state string
	// entrants has every user's place, phones the holder of each hashed phone.
	entrants string
	phones   string
	// journal has the winners that Postgres may not have yet.
	journal string
	// contenders has a score for each entrant who could still win when they entered, if winners are selected at the closing.
	contenders string
	// committed has the entries that have left the journal in the last hour or two. See clear_journal.lua.
	committed [2]string
	// kept is entrants, once an event's round has been archived.
	kept string
}

func (k keyspace) round(id coupon.RoundID) roundKeys {
	base := k.roundPrefix(id)
	return roundKeys{
		k.campaign(id.Campaign), k.contended(id.Campaign), base + "state", base + "entrants", base + "phones", base + "journal", base + "contenders",
		[2]string{base + "committed:0", base + "committed:1"}, base + "kept",
	}
}

// forScripts lists the keys in the order in which the scripts about a whole round take them.
func (r roundKeys) forScripts() []string {
	return []string{r.campaign, r.state, r.entrants, r.phones, r.journal, r.contenders, r.contended}
}

// inPlay lists the keys that only a round which is not archived needs.
func (r roundKeys) inPlay() []string {
	return []string{r.state, r.entrants, r.phones, r.journal, r.contenders, r.committed[0], r.committed[1]}
}

// winners includes the time at which the round became final, because a round without winners can be run again.
func (k keyspace) winners(id coupon.RoundID, finalAt time.Time) string {
	return k.roundPrefix(id) + "winners:" + strconv.FormatInt(finalAt.UnixMicro(), 10)
}

func (k keyspace) roundPrefix(id coupon.RoundID) string {
	return k.campaignPrefix(id.Campaign) + strconv.Itoa(int(id.Number)) + ":"
}

// guessesOfUser returns two keys: the unknown codes that a user has tried lately, and the codes being looked up.
func (k keyspace) guessesOfUser(userID string) []string {
	return []string{k.prefix + "{leases}:misses:" + userID, k.prefix + "{leases}:lookups:" + userID}
}

// guessesOfAddress is guessesOfUser for a client's address, which is kept only as a hash.
func (k keyspace) guessesOfAddress(network string) []string {
	hash := k.hash(network)
	return []string{k.prefix + "{leases}:address-misses:" + hash, k.prefix + "{leases}:address-lookups:" + hash}
}

// leases returns two keys for each code: its holders, and a hint of how many uses it has left.
func (k keyspace) leases(codes []string) []string {
	keys := make([]string, 0, 2*len(codes))
	for _, hash := range k.codeHashes(codes) {
		holders := k.prefix + "{leases}:" + hash
		keys = append(keys, holders, holders+":hint")
	}
	return keys
}

// codeHashes gives all spellings of a code one hash, so that they share a lease and count as one guess.
func (k keyspace) codeHashes(codes []string) []string {
	hashes := make([]string, len(codes))
	for i, code := range codes {
		hashes[i] = k.hash(coupon.FoldCode(code))
	}
	return hashes
}

// released is the pub/sub channel that announces the end of a lease or a guess that a request waits for.
func (k keyspace) released() string { return k.prefix + "released" }

// hash replaces a code, a phone or an address. It is keyed, because phones and addresses are few enough to try them
// all.
func (k keyspace) hash(text string) string {
	if text == "" {
		return ""
	}
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:12])
}

// live names a key of a campaign's live counters.
func (k keyspace) live(campaignID int64, part string) string {
	return k.campaignPrefix(campaignID) + "pulse:" + part
}

func (k keyspace) liveMinute(campaignID, second int64) string {
	return k.live(campaignID, strconv.FormatInt(second/60, 10))
}

// signedOut is where the first release kept the console's signed-out sessions, each scored by its expiry.
func (k keyspace) signedOut() string { return k.prefix + "signed-out" }
