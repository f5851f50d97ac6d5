// Package app turns settings into a running node. It opens the stores, wires the use cases, the API
// and the worker together, and stops them in an order that loses no work.
package app

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/api"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/redisstore"
)

const (
	minAdminKeyChars   = 24
	minJWTSecretBytes  = 32
	maxParticipantRate = 1_000_000
	minWebhookLogDays  = 4
	maxDaysKept        = 36_500
)

// Config is every setting of a node. The tags make each a flag and a DIBS_ variable.
type Config struct {
	Stores            `embed:"" group:"Stores"`
	WorkerSettings    `embed:"" group:"Work"`
	APISettings       `embed:"" group:"API"`
	TelemetrySettings `embed:"" group:"Monitoring"`
	// Dev is set only by `dibs dev`. The node then has a one-time link that signs in as the admin, and
	// gives a guest token to any visitor of the participants' page.
	Dev bool `kong:"-"`
}

// Stores says where Postgres, Redis and Temporal are.
type Stores struct {
	DatabaseURL       string          `name:"database-url" placeholder:"URL" help:"Postgres, as postgres://user:password@host:5432/dibs."`
	RedisURL          string          `name:"redis-url" placeholder:"URL" help:"Redis, as redis://:password@host:6379/0."`
	RedisMode         redisstore.Mode `default:"single" help:"How Redis is deployed: single, sentinel or cluster."`
	RedisTLS          TLS             `embed:"" prefix:"redis-tls-"`
	TemporalAddress   string          `placeholder:"HOST:PORT" help:"Temporal's frontend."`
	TemporalNamespace string          `default:"default" help:"The Temporal namespace, which no other Dibs installation may use."`
	TemporalAPIKey    string          `name:"temporal-api-key" placeholder:"KEY" help:"An API key for Temporal. It turns TLS on."`
	TemporalOverTLS   bool            `name:"temporal-tls" help:"Reach Temporal over TLS. Any of its TLS settings does too."`
	TemporalTLS       TLS             `embed:"" prefix:"temporal-tls-"`
}

// WorkerSettings configure the use cases and workflows. Give every node the same.
type WorkerSettings struct {
	TimeZone         string        `default:"UTC" help:"The time zone of the schedules, and of campaigns that name none."`
	SurgeAfter       int           `default:"4" help:"How many redemptions may be starting at once before the next share a workflow; 0 for never, -1 for always."`
	DeliveryDeadline time.Duration `default:"15m" help:"How long a reward's delivery is retried before it is revoked."`
	AllowPrivateURLs bool          `name:"allow-private-urls" help:"Let endpoints be at private and loopback addresses."`
	HistoryMonths    int           `default:"0" help:"How many whole months of usage history are kept before the current one; 0 for all."`
	PersonalDataDays int32         `default:"90" help:"How many days winners' names and phones are kept after their campaign has ended; 0 for ever."`
	WebhookLogDays   int32         `default:"30" help:"How many days webhooks are kept for the delivery log and for replay."`
}

// APISettings configure the HTTP server.
type APISettings struct {
	Listen           string        `default:"127.0.0.1:8080" help:"The address that the API listens on."`
	AdminKey         string        `placeholder:"KEY" help:"A first admin key, of 24 characters or more."`
	JWTSecret        string        `name:"jwt-secret" placeholder:"SECRET" help:"The HS256 secret of participants' tokens, of 32 bytes or more."`
	JWKSURL          string        `name:"jwks-url" placeholder:"URL" help:"Where the public keys of participants' tokens are, in place of a secret."`
	JWTIssuer        string        `name:"jwt-issuer" placeholder:"ISS" help:"The iss that tokens must have. Required with a JWKS."`
	JWTAudience      string        `name:"jwt-audience" placeholder:"AUD" help:"The aud that tokens must have. Required with a JWKS."`
	OpenEventAPI     bool          `name:"open-event-api" help:"Let the Event API be used without a credential, behind a gateway that has checked the user."`
	TemporalUI       string        `name:"temporal-ui" placeholder:"URL" help:"Where operators' browsers reach the Temporal UI, for the console's links to workflows."`
	CORSOrigins      []string      `name:"cors-origins" placeholder:"ORIGIN" help:"The origins whose pages may call the API, or * for all."`
	FrameAncestors   []string      `placeholder:"ORIGIN" help:"The origins whose pages may show the participants' page in a frame."`
	OIDCIssuer       string        `name:"oidc-issuer" placeholder:"URL" help:"The company's OpenID Connect login, for signing in to the console."`
	OIDCClientID     string        `name:"oidc-client-id" placeholder:"ID" help:"The console's client id there."`
	OIDCClientSecret string        `name:"oidc-client-secret" placeholder:"SECRET" help:"Its secret."`
	OIDCRoles        []string      `name:"oidc-roles" placeholder:"GROUP=ROLE" help:"The groups that may sign in, each as admin, support or viewer."`
	TrustedProxies   []string      `placeholder:"CIDR" help:"The addresses or networks whose X-Forwarded-* headers are believed."`
	ParticipantRate  int           `default:"10" help:"How many requests a second one user's tokens may send to a node, and five times that at once; 0 for no limit."`
	RedemptionQueue  int           `default:"4096" help:"How many redemptions may wait on a node before the next gets 503; at most 4096."`
	DrainDelay       time.Duration `default:"0s" help:"How long a stopping node goes on serving while /readyz says 503, for a load balancer to notice."`
}

// settingErrors collects the invalid settings, so that one start reports them all.
type settingErrors []error

func (errs *settingErrors) require(ok bool, message string) {
	if !ok {
		*errs = append(*errs, errors.New(message))
	}
}

func (s Stores) check() error {
	var errs settingErrors
	errs.require(s.DatabaseURL != "", "DIBS_DATABASE_URL is required")
	errs.require(s.RedisURL != "", "DIBS_REDIS_URL is required")
	errs.require(slices.Contains([]redisstore.Mode{"", redisstore.Single, redisstore.Sentinel, redisstore.Cluster}, s.RedisMode), "DIBS_REDIS_MODE must be single, sentinel or cluster")
	errs.require(isHostPort(s.TemporalAddress), "DIBS_TEMPORAL_ADDRESS must be a host and port, such as 127.0.0.1:7233")
	errs.require(s.TemporalNamespace != "", "DIBS_TEMPORAL_NAMESPACE must not be empty")
	return errors.Join(errs...)
}

// Check names each setting that is wrong.
func (s WorkerSettings) Check() error {
	var errs settingErrors
	_, err := coupon.LoadZone(s.TimeZone)
	errs.require(err == nil, "DIBS_TIME_ZONE must be an IANA name, such as Asia/Seoul")
	errs.require(s.SurgeAfter >= -1, "DIBS_SURGE_AFTER must be -1 or more")
	errs.require(s.HistoryMonths >= 0, "DIBS_HISTORY_MONTHS must be 0 or more")
	errs.require(s.PersonalDataDays >= 0 && s.PersonalDataDays <= maxDaysKept, "DIBS_PERSONAL_DATA_DAYS must be 0 to 36500")
	errs.require(s.WebhookLogDays >= minWebhookLogDays && s.WebhookLogDays <= maxDaysKept, "DIBS_WEBHOOK_LOG_DAYS must be 4 to 36500, since retries take three days")
	errs.require(s.DeliveryDeadline > 0, "DIBS_DELIVERY_DEADLINE must be above 0")
	return errors.Join(errs...)
}

// Check names each setting that is wrong.
func (s APISettings) Check() error {
	var errs settingErrors
	errs.require(isHostPort(s.Listen), "DIBS_LISTEN must be a host and port, such as 127.0.0.1:8080")
	errs.require(s.AdminKey == "" || len(s.AdminKey) >= minAdminKeyChars, "DIBS_ADMIN_KEY must have 24 characters or more")
	errs.require(s.AdminKey == strings.TrimSpace(s.AdminKey), "DIBS_ADMIN_KEY must not begin or end with white space")
	errs.require(s.JWTSecret == "" || len(s.JWTSecret) >= minJWTSecretBytes, "DIBS_JWT_SECRET must have 32 bytes or more")
	errs.require(s.TemporalUI == "" || isWebURL(s.TemporalUI), "DIBS_TEMPORAL_UI must be an http or https URL")
	errs.require(s.ParticipantRate >= 0 && s.ParticipantRate <= maxParticipantRate, "DIBS_PARTICIPANT_RATE must be from 0 to 1000000")
	errs.require(s.RedemptionQueue >= 1 && s.RedemptionQueue <= redemption.MaxQueue, "DIBS_REDEMPTION_QUEUE must be from 1 to 4096")
	errs.require(s.DrainDelay >= 0, "DIBS_DRAIN_DELAY must not be negative")
	if s.JWKSURL != "" {
		errs.require(isWebURL(s.JWKSURL), "DIBS_JWKS_URL must be an http or https URL")
		errs.require(s.JWTSecret == "", "set DIBS_JWT_SECRET or DIBS_JWKS_URL, not both")
		// A provider signs the tokens of all its customers with the same keys.
		errs.require(s.JWTIssuer != "" && s.JWTAudience != "", "DIBS_JWKS_URL needs DIBS_JWT_ISSUER and DIBS_JWT_AUDIENCE")
	}
	_, edgeErr := s.parseEdge()
	_, oidcErr := s.parseOIDC()
	return errors.Join(append(errs, edgeErr, oidcErr)...)
}

func (s APISettings) parseOIDC() (auth.OIDCSettings, error) {
	var errs settingErrors
	settings := auth.OIDCSettings{Issuer: strings.TrimSpace(s.OIDCIssuer), ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, Roles: map[string]coupon.Role{}}
	for _, pair := range s.OIDCRoles {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		// A group's name may have spaces and "=" in it.
		at := strings.LastIndex(pair, "=")
		group, role := strings.TrimSpace(pair[:max(at, 0)]), coupon.Role(strings.ToLower(strings.TrimSpace(pair[at+1:])))
		errs.require(group != "" && slices.Contains(auth.ConsoleRoles, role), fmt.Sprintf("DIBS_OIDC_ROLES must list group=admin, group=support or group=viewer; not %q", pair))
		errs.require(settings.Roles[group] == "", fmt.Sprintf("DIBS_OIDC_ROLES must name the group %q once", group))
		settings.Roles[group] = role
	}
	if settings.Issuer+settings.ClientID+settings.ClientSecret != "" || len(settings.Roles) > 0 {
		errs.require(isWebURL(settings.Issuer), "DIBS_OIDC_ISSUER must be an http or https URL")
		errs.require(settings.ClientID != "" && len(settings.Roles) > 0, "DIBS_OIDC_ISSUER needs DIBS_OIDC_CLIENT_ID and DIBS_OIDC_ROLES")
	}
	return settings, errors.Join(errs...)
}

func isHostPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	return err == nil && port != ""
}

func isWebURL(value string) bool {
	parsed, err := url.Parse(value)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// parseEdge parses the origins and the trusted proxies.
func (s APISettings) parseEdge() (edge api.Edge, err error) {
	var errs settingErrors
	for _, value := range trimList(s.CORSOrigins) {
		origin, ok := parseOrigin(value)
		errs.require(ok, fmt.Sprintf("DIBS_CORS_ORIGINS must list origins such as https://shop.example or https://*.shop.example, or be *; not %q", value))
		errs.require(origin != "*" || len(trimList(s.CORSOrigins)) == 1, "DIBS_CORS_ORIGINS must not list other origins beside *")
		edge.Origins = append(edge.Origins, origin)
	}
	for _, value := range trimList(s.FrameAncestors) {
		origin, ok := parseOrigin(value)
		errs.require(ok && origin != "*" && !strings.ContainsAny(origin, ";'"), fmt.Sprintf("DIBS_FRAME_ANCESTORS must list origins such as https://shop.example or https://*.shop.example; not %q", value))
		edge.FrameAncestors = append(edge.FrameAncestors, origin)
	}
	for _, value := range trimList(s.TrustedProxies) {
		network, err := netip.ParsePrefix(value)
		if address, addrErr := netip.ParseAddr(value); addrErr == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		errs.require(err == nil, fmt.Sprintf("DIBS_TRUSTED_PROXIES must list addresses or networks such as 10.0.0.0/8; not %q", value))
		edge.Proxies = append(edge.Proxies, network)
	}
	return edge, errors.Join(errs...)
}

// trimList allows spaces around the commas, and a comma at the end.
func trimList(items []string) []string { return strings.Fields(strings.Join(items, " ")) }

// parseOrigin returns an origin as browsers send it: in lower case, without a trailing slash or a default port.
func parseOrigin(value string) (origin string, ok bool) {
	if value == "*" {
		return value, true
	}
	origin = strings.TrimSuffix(strings.ToLower(value), "/")
	parsed, err := url.Parse(origin)
	if err != nil || !isWebURL(origin) || origin != parsed.Scheme+"://"+parsed.Host || strings.Contains(strings.TrimPrefix(parsed.Host, "*."), "*") {
		return "", false
	}
	return strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]), true
}
