package coupon

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Cursor is the key of the last item of a page. Its zero value starts a list.
type Cursor struct {
	Number int64
	// Tie orders the items that share a number.
	Tie string
}

// String is the cursor as clients hold it, and empty for the zero value.
func (c Cursor) String() string {
	if c == (Cursor{}) {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(c.Number, 10) + ":" + c.Tie))
}

// PageRequest asks for the items that follow a cursor.
type PageRequest struct {
	After Cursor
	Size  int32
}

// ParsePageRequest checks a list's two parameters. A nil limit was not sent.
func ParsePageRequest(limit *int64, cursor string) (PageRequest, error) {
	var problems Problems
	request := PageRequest{Size: DefaultPageSize}
	if limit != nil {
		problems.Require(*limit >= 1 && *limit <= MaxPageSize, "limit", "must be 1 to 1000")
		request.Size = int32(*limit)
	}
	if cursor != "" {
		decoded, _ := base64.RawURLEncoding.DecodeString(cursor)
		number, tie, _ := strings.Cut(string(decoded), ":")
		request.After.Number, _ = strconv.ParseInt(number, 10, 64)
		request.After.Tie = tie
		// Whatever failed to decode does not encode to the same text.
		problems.Require(request.After.String() == cursor, "cursor", "must be a nextCursor of this list")
		problems.OptionalID("cursor", tie)
	}
	return request, problems.Err()
}

// Page is part of a list. Next is zero on the last page.
type Page[Item any] struct {
	Items []Item
	Next  Cursor
}

// NewPage makes a page from up to Size+1 rows. The one too many only shows that more follow.
func NewPage[Row, Item any](rows []Row, request PageRequest, key func(Row) Cursor, item func(Row) Item) Page[Item] {
	var page Page[Item]
	if len(rows) > int(request.Size) {
		rows = rows[:request.Size]
		page.Next = key(rows[len(rows)-1])
	}
	page.Items = make([]Item, len(rows))
	for i, row := range rows {
		page.Items[i] = item(row)
	}
	return page
}

// PageOf cuts a page from a list that is in memory, in the order of its keys.
func PageOf[Item any](items []Item, request PageRequest, key func(Item) int64) Page[Item] {
	for len(items) > 0 && key(items[0]) <= request.After.Number {
		items = items[1:]
	}
	return NewPage(items, request, func(item Item) Cursor { return Cursor{Number: key(item)} }, func(item Item) Item { return item })
}

// EachPage walks a whole list, and hands over each page that has items.
func EachPage[Item any](size int32, list func(PageRequest) (Page[Item], error), visit func([]Item) error) error {
	for request := (PageRequest{Size: size}); ; {
		page, err := list(request)
		if err == nil && len(page.Items) > 0 {
			err = visit(page.Items)
		}
		if request.After = page.Next; err != nil || page.Next == (Cursor{}) {
			return err
		}
	}
}
