package cli

import (
	"context"
	"errors"
	"time"

	"github.com/dibs/dibs/client"
)

type keyCommands struct {
	clientFlags `embed:""`
	Create      keyCreate `cmd:"" help:"Create an API key, and show it once."`
	List        keyList   `cmd:"" help:"List the keys, without their secrets."`
	Revoke      keyRevoke `cmd:"" help:"Have every node refuse a key within 5 seconds."`
}

func (keyCommands) Help() string {
	return examples("dibs key create checkout --role service", "dibs key list", "dibs key revoke 1")
}

type keyCreate struct {
	Name            string      `arg:"" help:"Who or what will use it."`
	Role            client.Role `required:"" placeholder:"ROLE" help:"admin, service, viewer or support."`
	idempotencyFlag `embed:""`
}

func (c *keyCreate) Run(ctx context.Context, s *session) error {
	params := &client.CreateKeyParams{IdempotencyKey: c.key()}
	key, err := decode[client.Key](s.api.CreateKeyWithResponse(ctx, params, client.KeyInput{Name: c.Name, Role: c.Role}))
	if err != nil {
		return err
	}
	if key.Key == "" {
		return errors.New("key " + idText(key.ID) + " was made by an earlier try, and is not shown again; if it is lost, revoke it and create another")
	}
	defer s.printNote("Keep the key: it is not shown again.")
	return show(s, key, table{{"ID", idText(key.ID)}, {"Name", key.Name}, {"Role", string(key.Role)}, {"Key", key.Key}})
}

type keyList struct{}

func (keyList) Run(ctx context.Context, s *session) error {
	keys, err := listAll[client.Key](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListKeysWithResponse(ctx, &client.ListKeysParams{Limit: limit, Cursor: cursor})
	})
	if err != nil {
		return err
	}
	return showList(s, keys, []string{"ID", "NAME", "ROLE", "CREATED", "REVOKED"}, func(k client.Key) []string {
		return []string{idText(k.ID), k.Name, string(k.Role), timeText(&k.CreatedAt, time.Local), timeText(k.RevokedAt, time.Local)}
	})
}

type keyRevoke struct {
	ID int64 `arg:"" name:"id" help:"The key's id, as listed."`
}

func (c *keyRevoke) Run(ctx context.Context, s *session) error {
	if err := checkResponse(s.api.DeleteKeyWithResponse(ctx, c.ID)); err != nil {
		return err
	}
	return show(s, struct {
		Revoked int64 `json:"revoked"`
	}{c.ID}, table{{"Key " + idText(c.ID) + " is revoked."}})
}
