package coupon

import (
	"slices"
	"strings"
	"time"
)

// Key is an API key without its secret, of which only a hash is kept.
type Key struct {
	ID        int64
	Name      string
	Role      Role
	CreatedAt time.Time
	RevokedAt time.Time
}

// NewKey validates the name and role of a new key.
func NewKey(name string, role Role) (Key, error) {
	var problems Problems
	name = strings.TrimSpace(name)
	problems.Require(name != "", "name", "is required")
	problems.Text("name", name, MaxNameChars)
	problems.visible("name", name)
	problems.Require(slices.Contains([]Role{Admin, Service, Viewer, Support}, role), "role", "must be admin, service, viewer or support")
	return Key{Name: name, Role: role}, problems.Err()
}
