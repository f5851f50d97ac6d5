package rig

import (
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/cmd/dibs/app"
)

// NewProvider starts an OpenID Connect provider on loopback, and returns the option that makes a node use it.
func NewProvider(t testing.TB, roles ...string) (*mockoidc.MockOIDC, Option) {
	t.Helper()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, provider.Server.Close()) })
	return provider, func(config *app.Config) {
		config.OIDCIssuer, config.OIDCClientID, config.OIDCClientSecret, config.OIDCRoles = provider.Issuer(), provider.ClientID, provider.ClientSecret, roles
	}
}
